/* Cuts PTX into words with their dots, strings and single other characters, without its comments.
 */
#ifndef NSD_SCHEDULE_ORDINARY_PTX_TOKENS_H
#define NSD_SCHEDULE_ORDINARY_PTX_TOKENS_H

#include "host/tune/tokens.h"

/* The token at or after `at`. The end of the text has length 0. */
nsd_token nsd_ptx_token_from(const char *at);
nsd_token nsd_ptx_token_after(nsd_token word);

bool nsd_ptx_starts_with(nsd_token word, const char *text);

/* Whether it begins a barrier as OpenCL's barrier() is compiled. */
bool nsd_ptx_is_barrier(nsd_token word);
bool nsd_ptx_is_return(nsd_token word);

#endif
