# Only the tool and the diagnostics need this folder, so it stays out of liblighter.
# As an archive, it adds to a link only the files of src/image that liblighter does not export.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(lighter_contents STATIC ${sources} $<TARGET_OBJECTS:lighter_image>)
target_link_libraries(lighter_contents PUBLIC ${CMAKE_DL_LIBS})
