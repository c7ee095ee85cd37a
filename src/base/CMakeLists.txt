lighter_layer(base "^json[.]c$")

# Only the tool and the diagnostics library write JSON. Each links a copy, and liblighter has none.
add_library(lighter_json STATIC json.c)
