// A gauge field on its way between a file and memory, one time slice at a time, and what the pass
// finds out about it. Reading and writing share this, so no file is written that would be refused.
#pragma once

#include "app/storage/payload.h"
#include "physics/error.h"
#include "physics/geometry.h"

#include <xxhash.h>

typedef struct {
    Checksum checksum;            // of the stored bytes
    uint64_t hash;                // XXH3 of the links, if asked for
    double plaquette, link_trace; // the plaquette if asked for
} Totals;

typedef struct {
    Lattice lattice;
    Encoding encoding;
    bool with_plaquette, with_hash;
} SurveyRequest;

typedef struct PlaneNotes PlaneNotes;

typedef struct {
    SurveyRequest request;
    int64_t sites; // of a slice
    int time;      // of the current slice
    Matrix *links; // of the current slice
    char *bytes;   // the same, as stored
    Totals totals; // complete after the last slice

    // The first link that is not in SU(3), as "the link at ... is ...", or "".
    char flaw[160];

    Matrix *slices[3]; // the first stays until the last needs it; the others take turns
    PlaneNotes *planes;
    XXH3_state_t *hash;
} Survey;

// Fails, with a message on `path`, if the slices do not fit in memory. survey_end() must follow in
// any case, and accepts a zeroed survey.
bool survey_begin(Survey *survey, SurveyRequest request, const char *path, Error *error);
void survey_end(Survey *survey);

typedef enum {
    SLICE_ENCODE,  // links to bytes
    SLICE_DECODE,  // bytes to links
    SLICE_PROJECT, // bytes to re-unitarised links
} SliceStep;

// Takes in the current slice and moves on. Returns its links, which last until the next are filled
// in.
const Matrix *survey_slice(Survey *survey, SliceStep step);
