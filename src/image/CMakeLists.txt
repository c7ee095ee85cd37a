lighter_layer(image ^contents/)
target_link_libraries(lighter_image PUBLIC ${CMAKE_DL_LIBS})
