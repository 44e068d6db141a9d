/* A CPU's launches wait for their kernels, and a card's do not. So tests that link the shim run
 * again on its H100. */
#ifndef NSD_TESTS_MANAGED_CARD_H
#define NSD_TESTS_MANAGED_CARD_H

#include "tests/support/support.h"

/* Plays the card from now on, if the default device is a CPU that can. */
bool play_card(void);

#endif
