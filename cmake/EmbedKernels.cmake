# Compiles kernel sources into a target, so that nothing is read at run time.
# Included, this file defines the function; run as a script, it writes the C file.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  # Embeds the files below `folder` except those in bench/, or with BENCH only those.
  function(nearside_embed_kernels target folder)
    file(GLOB_RECURSE names RELATIVE "${folder}" CONFIGURE_DEPENDS
         "${folder}/*.cl" "${folder}/*.clh")
    if("BENCH" IN_LIST ARGN)
      list(FILTER names INCLUDE REGEX "^bench/")
      set(table nsd_program_files)
    else()
      list(FILTER names EXCLUDE REGEX "^bench/")
      set(table nsd_embedded_files)
    endif()
    list(TRANSFORM names PREPEND "${folder}/" OUTPUT_VARIABLE kernels)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.c")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DNAMES=${names}" "-DTABLE=${table}"
              "-DOUTPUT=${output}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      DEPENDS ${kernels} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      COMMENT "Embedding kernels"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endfunction()
  return()
endif()

set(text "#include \"host/runtime/source.h\"\n\nconst nsd_embedded_file ${TABLE}[] = {\n")
foreach(name IN LISTS NAMES)
  file(READ "${FOLDER}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND text "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}    {0, 0}};\n")
