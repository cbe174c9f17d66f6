// Elapsed time, for reports and launch shapes. No result may depend on it.
#pragma once

// From an arbitrary origin; never set back.
double seconds_now(void);
