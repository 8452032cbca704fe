/* Decides whether an infusion pump may give a dose that a patient has asked for. */

#include <stdbool.h>
#include <stdint.h>

enum answer { GIVE, FAULT, LOCKED_OUT, OVER_LIMIT };
enum { LOCKOUT_MINUTES = 10, MAX_DOSE = 2000, MAX_HOURLY = 10000, MICROGRAMS_PER_KG_HOUR = 100 };

static uint32_t hourly_limit(uint32_t kilograms) {
    return kilograms > MAX_HOURLY / MICROGRAMS_PER_KG_HOUR ? MAX_HOURLY : kilograms * MICROGRAMS_PER_KG_HOUR;
}

static bool fits(uint32_t dose, uint32_t given, uint32_t limit) {
    // witness: defensive `limit <= MAX_HOURLY`: hourly_limit caps it, so only corrupt memory makes this false.
    return limit <= MAX_HOURLY && dose <= MAX_DOSE && given <= limit && dose <= limit - given;
}

enum answer request_dose(uint32_t dose, uint32_t given, uint32_t kilograms, uint32_t minutes, bool overridden) {
    if (dose == 0 || kilograms == 0) {
        return FAULT;
    }
    if (minutes < LOCKOUT_MINUTES && !overridden) {
        return LOCKED_OUT;
    }
    return fits(dose, given, hourly_limit(kilograms)) ? GIVE : OVER_LIMIT;
}
