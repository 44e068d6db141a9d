/* The file of remembered choices. Nothing here fails for want of it: the selector measures again.
 */
#ifndef NSD_TUNE_CHOICES_H
#define NSD_TUNE_CHOICES_H

#include <nearside/select.h>

#define NSD_CHOICES_FILE "choices-1.txt"

enum {
    NSD_LONGEST_CHOICE = 255
};

/* A hash of all that a choice depends on. */
typedef struct {
    uint64_t words[2];
} nsd_choice_key;

/* The key of the device, its driver, the number of ranks and `source`, which may be NULL. */
nsd_status nsd_choice_key_begin(const nsd_device *device, const nsd_comm *comm, const char *source,
                                nsd_choice_key *key);
void nsd_choice_key_add(nsd_choice_key *key, const char *text);

/* One choice among named candidates. Rank 0 reads and writes the file for all. */
typedef struct {
    nsd_choice_key key;
    const nsd_comm *comm;
    const char *const *names;
    unsigned count;
} nsd_question;

typedef struct {
    unsigned candidate; /* the question's `count` if none is remembered */
    double seconds;
} nsd_answer;

/* Collective. */
nsd_status nsd_recall(const nsd_question *question, nsd_answer *answer);
void nsd_remember(const nsd_question *question, nsd_answer answer);

#endif
