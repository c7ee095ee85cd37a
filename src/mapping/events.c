/* Holds the table of events that a front end has installed. */
#include "mapping/events.h"

const struct lt_map_events *_Atomic lt_map_installed_events;
