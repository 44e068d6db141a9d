#include "host/schedule/ordinary/features.h"

#include "host/tune/tokens.h"

#include <ctype.h>
#include <string.h>

static bool is_name(nsd_token word)
{
    return isalpha((unsigned char)*word.at) || *word.at == '_';
}

static bool are_equal(nsd_token a, nsd_token b)
{
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

/* The opening brace of the function `name`, or the end of the source. */
static nsd_token find_body(const char *source, const char *name)
{
    bool named = false;
    nsd_token word = nsd_token_from(source);
    for (; word.length && !(named && *word.at == '{'); word = nsd_token_after(word))
        named = nsd_token_is(word, name) || (named && *word.at != ';');
    return word;
}

static bool is_first_id(nsd_token word)
{
    return nsd_token_is(word, "get_global_id") &&
           nsd_token_is(nsd_token_after(nsd_token_after(word)), "0");
}

static bool is_product_with(nsd_token factor, nsd_token left, nsd_token sign)
{
    const nsd_token right = nsd_token_after(sign);
    return *sign.at == '*' && is_name(left) && is_name(right) &&
           (are_equal(left, factor) || are_equal(right, factor));
}

nsd_source_features nsd_read_features(const char *source, const char *name)
{
    nsd_source_features features = {0};
    nsd_token word = find_body(source, name), previous = word, assigned = word, first_id = word;
    for (int braces = 0, brackets = 0; word.length; previous = word, word = nsd_token_after(word)) {
        braces += (*word.at == '{') - (*word.at == '}');
        brackets += (*word.at == '[') - (*word.at == ']');
        if (braces == 0)
            break;
        if (*word.at == '=')
            assigned = previous;
        if (is_first_id(word))
            first_id = assigned;
        features.loops |= nsd_token_is(word, "for") || nsd_token_is(word, "while");
        features.walks_rows |=
            features.loops && brackets > 0 && is_product_with(first_id, previous, word);
    }
    return features;
}
