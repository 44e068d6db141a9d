/* The file is a log of lines, of which the last for a key holds:
 *
 *     CRC KEY PICOSECONDS NAME
 *
 * Writers append a line in one call, so they cannot undo each other, and each line has its own
 * checksum, so damage costs only the lines that it touches. The file's name has the version. */
#include "host/tune/choices.h"

#include "host/runtime/cache_folder.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/files.h"
#include "host/runtime/source.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <nearside/partition.h>

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    CRC_WIDTH = 9, /* each with its space */
    KEY_WIDTH = 33,
    MAX_LINE_BYTES = CRC_WIDTH + KEY_WIDTH + 32 + NSD_MAX_NAME_LENGTH,
    MAX_FILE_BYTES = 1 << 20
};

void nsd_tune_hash_add(nsd_tune_hash *hash, const char *text)
{
    do {
        hash->words[0] = nsd_mix(hash->words[0] ^ (unsigned char)*text);
        hash->words[1] = nsd_mix(hash->words[1] + hash->words[0]);
    } while (*text++);
}

nsd_status nsd_tune_hash_begin(const nsd_device *device, const nsd_comm *comm, const char *source,
                               nsd_tune_hash *hash)
{
    const nsd_device_info *info = &device->info;
    nsd_text text = {0};
    bool includes_others;
    nsd_text_printf(&text, "%s\n%s\n%s\n%s\n%u units, isolation %d, %u ranks\n", info->platform,
                    info->name, info->driver, device->defines, info->compute_units,
                    nsd_partition_get_info(device)->isolation, nsd_comm_size(comm));
    const nsd_status status = nsd_expand_source(source ? source : "", &text, &includes_others);
    *hash = (nsd_tune_hash){{0}};
    if (status == NSD_OK)
        nsd_tune_hash_add(hash, text.chars);
    free(text.chars);
    return status;
}

static nsd_tune_hash hash_with_names(const nsd_tune_key *key)
{
    nsd_tune_hash hash = key->hash;
    for (unsigned i = 0; i < key->count; i++)
        nsd_tune_hash_add(&hash, key->names[i]);
    return hash;
}

static nsd_label key_label(const nsd_tune_hash *hash)
{
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, "%016" PRIx64 "%016" PRIx64 " ", hash->words[0],
             hash->words[1]);
    return label;
}

static nsd_label crc_label(const char *body)
{
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, "%08lx ",
             crc32_z(0, (const unsigned char *)body, strlen(body)));
    return label;
}

static void read_line(const char *line, const char *label, nsd_tune_record *record)
{
    if (strlen(line) <= CRC_WIDTH + KEY_WIDTH || strncmp(line + CRC_WIDTH, label, KEY_WIDTH) != 0 ||
        strncmp(line, crc_label(line + CRC_WIDTH).chars, CRC_WIDTH) != 0)
        return;
    char *end;
    record->seconds = 1e-12 * (double)strtoull(line + CRC_WIDTH + KEY_WIDTH, &end, 10);
    snprintf(record->text, sizeof record->text, "%s", *end == ' ' ? end + 1 : "");
}

void nsd_recall_record(const nsd_tune_hash *hash, nsd_tune_record *record)
{
    char path[PATH_MAX], *text;
    size_t bytes;
    *record = (nsd_tune_record){0};
    if (nsd_switched_on("NEARSIDE_RETUNE") || !nsd_cache_path(NSD_CHOICES_FILE, path) ||
        nsd_read_file(path, 2 * (size_t)MAX_FILE_BYTES, &text, &bytes) != NSD_OK)
        return;
    const nsd_label label = key_label(hash);
    for (char *line = text, *end; line < text + bytes; line = end + 1) {
        end = line + strcspn(line, "\n");
        *end = '\0';
        read_line(line, label.chars, record);
    }
    free(text);
}

nsd_status nsd_recall(const nsd_tune_key *key, nsd_tune_entry *entry)
{
    const nsd_tune_hash hash = hash_with_names(key);
    nsd_tune_record record = {0};
    if (nsd_comm_rank(key->comm) == 0)
        nsd_recall_record(&hash, &record);
    *entry = (nsd_tune_entry){.candidate = key->count};
    for (unsigned i = 0; *record.text && i < key->count; i++)
        if (strcmp(record.text, key->names[i]) == 0)
            *entry = (nsd_tune_entry){i, record.seconds};
    return nsd_comm_broadcast(key->comm, 0, entry, sizeof *entry);
}

/* Keeps the newer half of the file. The line that is cut in two fails its checksum. */
static void keep_newest(const char *path, int file, off_t size)
{
    const size_t kept = MAX_FILE_BYTES / 2;
    char *text = malloc(kept);
    if (text && pread(file, text, kept, size - (off_t)kept) == (ssize_t)kept)
        nsd_write_file(path, text, kept);
    free(text);
}

/* The lock keeps a line from going to a file that is being replaced by its newer half. */
static void append(const char *path, const char *line)
{
    const int lock = nsd_cache_lock(path);
    const int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0) {
        const off_t size = write(file, line, strlen(line)) > 0 ? lseek(file, 0, SEEK_CUR) : 0;
        if (size > MAX_FILE_BYTES)
            keep_newest(path, file, size);
        close(file);
    }
    nsd_cache_unlock(lock);
}

void nsd_remember_record(const nsd_tune_hash *hash, const nsd_tune_record *record)
{
    char path[PATH_MAX], body[MAX_LINE_BYTES], line[2 * MAX_LINE_BYTES];
    if (!nsd_cache_path(NSD_CHOICES_FILE, path))
        return;
    snprintf(body, sizeof body, "%.33s%" PRIu64 " %s", key_label(hash).chars,
             (uint64_t)fmax(0, fmin(round(record->seconds * 1e12), 1e19)), record->text);
    /* The newline comes first, to separate this line from one that was cut short. */
    snprintf(line, sizeof line, "\n%s%s", crc_label(body).chars, body);
    append(path, line);
}

void nsd_remember(const nsd_tune_key *key, nsd_tune_entry entry)
{
    const nsd_tune_hash hash = hash_with_names(key);
    nsd_tune_record record = {.seconds = entry.seconds};
    snprintf(record.text, sizeof record.text, "%s", key->names[entry.candidate]);
    if (nsd_comm_rank(key->comm) == 0)
        nsd_remember_record(&hash, &record);
}
