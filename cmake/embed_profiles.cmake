# Writes one BuiltInProfile initializer for each file of src/profiles to the file `output_path`, with the
# profile's name, program names and JSON text.
function(embed_profiles output_path)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/profiles/*.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(initializers "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(REGEX MATCH "\"programs\": *\\[([^]]*)\\]" match "${text}")
    string(REGEX REPLACE "[\" \n]" "" programs "${CMAKE_MATCH_1}")
    string(APPEND initializers
           "BuiltInProfile{\"${name}\", \"${programs}\", R\"json(${text})json\"},\n")
  endforeach()
  file(WRITE ${output_path}.new "${initializers}")
  configure_file(${output_path}.new ${output_path} COPYONLY)
endfunction()
