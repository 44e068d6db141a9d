/* Cuts OpenCL C into words, literals and single other characters, without its comments. */
#ifndef NSD_TUNE_TOKENS_H
#define NSD_TUNE_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *at;
    size_t length;
} nsd_token;

/* The token at or after `at`. A newline is a token, and the end of the text has length 0. */
nsd_token nsd_token_from(const char *at);
nsd_token nsd_token_after(nsd_token word);

bool nsd_token_is(nsd_token word, const char *text);

#endif
