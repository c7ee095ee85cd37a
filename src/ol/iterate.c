/* Passes platforms and devices to an application's callback, starting only the platforms that this
 * needs. The call counts as left during the callback, which may itself call olShutDown. */
#include "ol/implementation.h"

#include "ol/handles.h"
#include "ol/session.h"

lt_status lt_ol_iterate_platforms(olx_platform_iterate_cb_t callback, void *data) {
  for (size_t i = 0;; i++) {
    struct lt_platform *platform =
        lt_platform_at(i); /* null after the last, for the HOST platform */
    ol_platform_handle_t handle = lt_ol_platform_handle(platform);
    lt_ol_leave();
    bool wants_more = callback(handle, data);
    lt_ol_reenter();
    if (!wants_more || !platform)
      return NULL;
  }
}

struct visitor {
  ol_device_iterate_cb_t callback;
  void *data;

  const struct lt_platform *platform; /* if set, only its devices are visited */
  const struct lt_bundle *bundle;     /* if set, only devices that can run it */
  lt_status failure;
};

static bool call_back(const struct visitor *visitor, struct lt_device *device) {
  ol_device_handle_t handle = lt_ol_device_handle(device);
  lt_ol_leave();
  bool wants_more = visitor->callback(handle, visitor->data);
  lt_ol_reenter();
  return wants_more;
}

static bool can_run(struct lt_device *device, struct visitor *visitor) {
  const struct lt_image *image = lt_image_choose(visitor->bundle, device, NULL);
  lt_status why_not = image ? lt_program_check(image) : NULL;
  if (why_not && why_not->code == LT_ERR_OUT_OF_RESOURCES) /* which says nothing about the image */
    visitor->failure = why_not;
  return image && !why_not;
}

static bool visit(struct lt_device *device, void *data) {
  struct visitor *visitor = data;
  if ((visitor->platform && device->platform != visitor->platform) ||
      (visitor->bundle && !can_run(device, visitor)))
    return !visitor->failure;
  return call_back(visitor, device);
}

lt_status lt_ol_iterate_devices(ol_device_iterate_cb_t callback, void *data) {
  struct visitor visitor = {.callback = callback, .data = data};
  if (lt_devices_visit(LT_ALL_FAMILIES, visit, &visitor))
    call_back(&visitor, NULL);
  return NULL;
}

lt_status lt_ol_iterate_platform_devices(struct lt_platform *platform,
                                         ol_device_iterate_cb_t callback, void *data) {
  struct visitor visitor = {.callback = callback, .data = data, .platform = platform};
  if (platform)
    lt_devices_visit(1u << platform->vendor->family, visit, &visitor);
  else
    call_back(&visitor, NULL);
  return NULL;
}

lt_status lt_ol_iterate_compatible_devices(const void *bytes, size_t size,
                                           ol_device_iterate_cb_t callback, void *data) {
  struct lt_bundle bundle;
  LT_TRY(lt_bundle_parse(bytes, size, &bundle));
  struct visitor visitor = {.callback = callback, .data = data, .bundle = &bundle};
  lt_devices_visit(lt_bundle_families(&bundle), visit, &visitor);
  lt_bundle_free(&bundle);
  return visitor.failure;
}
