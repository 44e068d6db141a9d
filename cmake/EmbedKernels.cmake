# Compiles every kernel source under a folder into a target, so that nothing is read at run time.
# Included, this file defines the function; run as a script, it writes the C file.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(nearside_embed_kernels target folder)
    file(GLOB_RECURSE kernels CONFIGURE_DEPENDS "${folder}/*.cl" "${folder}/*.clh")
    set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.c")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DOUTPUT=${output}"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      DEPENDS ${kernels} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      COMMENT "Embedding kernels"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endfunction()
  return()
endif()

file(GLOB_RECURSE names RELATIVE "${FOLDER}" "${FOLDER}/*.cl" "${FOLDER}/*.clh")
set(text "#include \"host/runtime/source.h\"\n\nconst nsd_embedded_file nsd_embedded_files[] = {\n")
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND text "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}    {0, 0}};\n")
