lighter_layer(base)
