#include "host/tune/tokens.h"

#include <ctype.h>
#include <string.h>

bool nsd_token_is(nsd_token word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.at, text, word.length) == 0;
}

static size_t blank_length(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - at) : strlen(at);
    }
    if (at[0] == '\\')
        return at[1] == '\n' ? 2 : strncmp(at + 1, "\r\n", 2) == 0 ? 3 : 1;
    return strspn(at, " \t\r\f\v");
}

nsd_token nsd_token_from(const char *at)
{
    for (size_t blanks; (blanks = blank_length(at)) > 0;)
        at += blanks;
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    if (*at == '"' || *at == '\'')
        for (length = 1; at[length] && at[length] != '\n' && at[length++] != *at;)
            length += at[length - 1] == '\\' && at[length];
    return (nsd_token){.at = at, .length = length ? length : *at != '\0'};
}

nsd_token nsd_token_after(nsd_token word)
{
    return nsd_token_from(word.at + word.length);
}
