# The flags go where a user's own would, so the tests that build against this copy get them too.
set(NEARSIDE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize: address,undefined or thread")
if(NEARSIDE_SANITIZE)
  string(APPEND CMAKE_C_FLAGS
    " -fsanitize=${NEARSIDE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1")
endif()
