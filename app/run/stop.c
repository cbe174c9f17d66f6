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

static int place_of(int number) {
    int i = 0;
    while (signals[i].number != number)
        i++;
    return i;
}

bool stop_interrupts(int number) {
    return signals[place_of(number)].interrupts;
}

static void on_signal(int number) {
    requested = signals[place_of(number)].reason;
    if (stop_interrupts(number))
        interrupt_set(true);
}

void stop_on_signals(void) {
    stop_catch_signals(on_signal);
}

void stop_catch_signals(void (*handler)(int number)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, before;
    for (int i = 0; i < COUNT_OF(signals); i++) {
        sigaction(signals[i].number, nullptr, &before);
        bool nohup = signals[i].number == SIGHUP && before.sa_handler == SIG_IGN;
        if (!nohup)
            sigaction(signals[i].number, &action, nullptr);
    }
    // A run outlives the reader of its log.
    signal(SIGPIPE, SIG_IGN);
}

void stop_at_walltime(double seconds) {
    long microseconds = lround(1e6 * fmax(seconds, 1e-3));
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, nullptr);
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
