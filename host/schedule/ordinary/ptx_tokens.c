#include "host/schedule/ordinary/ptx_tokens.h"

#include <string.h>

bool nsd_ptx_starts_with(nsd_token word, const char *text)
{
    return strncmp(word.at, text, strlen(text)) == 0;
}

nsd_token nsd_ptx_token_from(const char *at)
{
    static const char word_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%.";
    for (at += strspn(at, " \t\r\n"); at[0] == '/'; at += strspn(at, " \t\r\n")) {
        const char *end = at[1] == '/' ? strchr(at, '\n') : at[1] == '*' ? strstr(at, "*/") : NULL;
        if (!end)
            break;
        at = end + (*end == '*' ? 2 : 1);
    }
    const char *quote = *at == '"' ? strchr(at + 1, '"') : NULL;
    const size_t length = quote ? (size_t)(quote + 1 - at) : strspn(at, word_characters);
    return (nsd_token){at, length ? length : *at != '\0'};
}

nsd_token nsd_ptx_token_after(nsd_token word)
{
    return nsd_ptx_token_from(word.at + word.length);
}

bool nsd_ptx_is_barrier(nsd_token word)
{
    return (nsd_token_is(word, "bar.sync") || nsd_token_is(word, "barrier.sync") ||
            nsd_token_is(word, "barrier.sync.aligned")) &&
           nsd_token_is(nsd_ptx_token_after(word), "0") &&
           nsd_token_is(nsd_ptx_token_after(nsd_ptx_token_after(word)), ";");
}

bool nsd_ptx_is_return(nsd_token word)
{
    return nsd_token_is(word, "ret") || nsd_token_is(word, "ret.uni") || nsd_token_is(word, "exit");
}
