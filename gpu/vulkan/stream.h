// An ordered stream of kernel launches. They are recorded into short submissions, a few of which
// are in flight, so the device stays busy and no watchdog fires.
#pragma once

#include "gpu/vulkan/pipelines.h"

constexpr int SUBMISSIONS = 4;
constexpr int MAX_LAUNCHES = 96;

typedef struct {
    VkCommandPool pool;
    VkCommandBuffer upload, work;
    VkFence fence;
    VkQueryPool timestamps; // when profiling
    bool pending;
    Pipeline *launched[MAX_LAUNCHES];
    int launch_count;
    uint32_t argument_bytes;
    int64_t threads;
} Submission;

// Starts zeroed.
typedef struct {
    Context *context;
    Pipelines pipelines;
    Buffer host_arguments, arguments;
    Submission submissions[SUBMISSIONS];
    int64_t submitted;
    bool profile;
    double busy_seconds; // when profiling
} Stream;

typedef struct {
    Kernel kernel;
    int64_t groups;
    bool overlaps; // independent of the launches since the last one without this flag
    // The arguments are these two, one after the other.
    const void *head, *body;
    size_t head_bytes, body_bytes;
} Launch;

// Destroy it also after a failure.
void stream_create(Stream *stream, Context *context, const Buffer *texels, bool profile);
void stream_destroy(Stream *stream);

void stream_launch(Stream *stream, const Launch *launch);

// Sends what has been launched to the device, and returns a ticket to wait for it.
int64_t stream_flush(Stream *stream);
// Afterwards, what that work wrote to host memory can be read.
void stream_wait(Stream *stream, int64_t ticket);
void stream_finish(Stream *stream);
