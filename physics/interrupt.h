// A process-wide request to abandon the work in hand, so that a run can save itself within seconds.
//
// Work that can last longer than that polls interrupted(). A solver then returns as unconverged,
// leaving the back end usable; a trajectory or a measurement restores the links and fails with
// STATUS_STOPPED. Nothing computed after the request may be kept or retried.
#pragma once

// Safe in a signal handler and from any thread.
void interrupt_set(bool requested);
bool interrupted(void);
