lighter_layer(mapping)
