/* What a construct asks for each item. A front end translates its compiler's map types into these,
 * so the values are Lighter's own and may change. */
#pragma once

/* What kind of thing an item is. */
enum lt_map_role {
  LT_ROLE_DATA,    /* memory to map; with a size of 0, a pointer to translate */
  LT_ROLE_LITERAL, /* a value that is passed as it is, in `base` */
  LT_ROLE_PRIVATE, /* memory of which the kernel gets its own copy, as for firstprivate */
  LT_ROLE_ATTACH,  /* a pointer to attach to data that other items map */
  LT_ROLE_CAPTURE, /* the same for a variable that a C++ lambda captures */
  LT_ROLE_GLOBAL,  /* a global that other libraries define too; `base` is its address in this one's
                      image */
};

/* The map type and its modifiers. Each names the file that acts on it. */
enum lt_map_flag {
  LT_MAP_TO = 1 << 0,      /* copy to the device, if the mapping is new (enter.c) */
  LT_MAP_FROM = 1 << 1,    /* copy back, if the mapping ends (exit.c) */
  LT_MAP_ALWAYS = 1 << 2,  /* copy even if it is not new, or does not end (enter.c, exit.c) */
  LT_MAP_DELETE = 1 << 3,  /* set the count to 0 (exit.c) */
  LT_MAP_PRESENT = 1 << 4, /* fail if it is not mapped already (lookup.c) */

  LT_MAP_KERNEL_ARGUMENT = 1 << 5, /* its device address is one of the kernel's arguments */
  LT_MAP_RETURN_ADDRESS = 1 << 6, /* the program wants that address: use_device_ptr (construct.c) */
  LT_MAP_NULL_IF_ABSENT = 1 << 7, /* and wants null, not the host's, if there is none */

  LT_MAP_HOLD = 1 << 8,     /* ompx_hold: use the count that `delete` leaves alone (table.h) */
  LT_MAP_IMPLICIT = 1 << 9, /* no clause names it, so a part that is mapped will do (lookup.c) */

  /* Make a copy even under unified shared memory (unified.c). On a pointer to attach, it says that
   * the pointer is a local variable, which no kernel reads in place. */
  LT_MAP_CLOSE = 1 << 10,

  /* `size` is that of the pointer itself, or of a Fortran descriptor that starts with it, rather
   * than of what it points to (attach.c). */
  LT_MAP_SIZED_POINTER = 1 << 11,

  /* The global's image runs destructors. Each image has constructed an object, so these change
   * places instead of being overwritten, and each is destroyed once (replicas.c). */
  LT_MAP_SWAP = 1 << 12,
};

/* If a clause has a mapper, every component that the mapper makes inherits these modifiers. */
enum { LT_MAP_INHERITED = LT_MAP_ALWAYS | LT_MAP_DELETE | LT_MAP_HOLD };

/* Only components that lie inside the item inherit these. What its pointers lead to does not. */
enum { LT_MAP_INHERITED_BY_MEMBERS = LT_MAP_PRESENT | LT_MAP_IMPLICIT };
