lighter_layer(core)
