// The ways to end a run early: signals, a stop file and the wall time.
#pragma once

// From now on SIGUSR1, SIGUSR2 and SIGXCPU ask for a stop after the trajectory in progress.
// SIGTERM, SIGINT and SIGHUP also interrupt that trajectory (physics/interrupt.h).
void stop_on_signals(void);

// Gives those signals to another handler instead, which may ask of each whether it interrupts.
void stop_catch_signals(void (*handler)(int number));
bool stop_interrupts(int number);

// Interrupts the work in hand in this many seconds, for the wall time; a later call replaces it.
void stop_at_walltime(double seconds);

// The signal's name, "walltime" or "stop file", or nullptr if nothing asks for a stop. A stop file
// in `folder` is removed, so that it acts once.
const char *stop_reason(const char *folder);
