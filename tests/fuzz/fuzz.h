/* What the libFuzzer targets share. Each aborts where its parser breaks a promise. */
#ifndef NSD_TESTS_FUZZ_H
#define NSD_TESTS_FUZZ_H

#include "host/runtime/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define ENSURE(condition) ((condition) ? (void)0 : broken(#condition))
_Noreturn void broken(const char *promise);

/* Whether `status` is NSD_OK. A refusal must come with a message. */
bool accepted(nsd_status status);

/* Writes a file in the current folder, and returns its name. */
const char *as_file(const char *name, const void *data, size_t size);

/* A copy that ends with a NUL, for free(). */
char *as_text(const uint8_t *data, size_t size);

#endif
