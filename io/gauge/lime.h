/* Reading the records of a LIME container, and the XML in them. */
#ifndef NSD_IO_GAUGE_LIME_H
#define NSD_IO_GAUGE_LIME_H

#include "io/gauge/formats.h"

typedef struct {
    char type[NSD_LIME_TYPE_BYTES + 1];
    uint64_t offset, bytes; /* of its data */
} nsd_lime_record;

/* Reads the header at `*offset`, and moves that on to the next one. */
nsd_status nsd_lime_next(const nsd_gauge_file *file, uint64_t *offset, nsd_lime_record *next);

/* Reads as much of a record as fits `room` with a NUL. */
nsd_status nsd_lime_text(const nsd_gauge_file *file, const nsd_lime_record *record, char *text,
                         size_t room);

/* What follows <tag> or <prefix:tag>, or NULL. */
const char *nsd_xml_value(const char *xml, const char *tag);

/* Reads four counts between blanks. False if there is no such tag. */
bool nsd_xml_counts(const char *xml, const char *tag, unsigned counts[4]);

/* The checksum in a scidac-checksum record. */
nsd_sums nsd_xml_sums(const char *xml);

#endif
