#include "app/run/stop.h"

#include "app/run/folder.h"
#include "physics/interrupt.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

static const struct {
    int number;
    bool interrupts;
    const char *reason;
} signals[] = {
    {SIGTERM, true, "SIGTERM"},  {SIGINT, true, "SIGINT"},    {SIGHUP, true, "SIGHUP"},
    {SIGALRM, true, "walltime"}, {SIGUSR1, false, "SIGUSR1"}, {SIGUSR2, false, "SIGUSR2"},
    {SIGXCPU, false, "SIGXCPU"},
};

static const char *_Atomic requested;

static void on_signal(int number) {
    for (int i = 0; i < COUNT_OF(signals); i++)
        if (signals[i].number == number) {
            requested = signals[i].reason;
            if (signals[i].interrupts)
                interrupt_set(true);
        }
}

void stop_on_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, before;
    for (int i = 0; i < COUNT_OF(signals); i++) {
        sigaction(signals[i].number, NULL, &before);
        bool nohup = signals[i].number == SIGHUP && before.sa_handler == SIG_IGN;
        if (!nohup)
            sigaction(signals[i].number, &action, NULL);
    }
    // A run outlives the reader of its log.
    signal(SIGPIPE, SIG_IGN);
}

void stop_at_walltime(double seconds) {
    long microseconds = lround(1e6 * fmax(seconds, 1e-3));
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

const char *stop_reason(const char *folder) {
    static const char *const names[] = {"STOP", "stop"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        Path path = path_in(folder, "%s", names[i]);
        if (path_exists(path.text)) {
            unlink(path.text);
            return "stop file";
        }
    }
    return requested;
}
