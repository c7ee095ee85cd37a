/* The routines that ask about an interop object. The numbers are those of omp.h. */
#include "omp/api/interop.h"
#include "omp/common/exports.h"

enum {
  RUNTIME_ID = 1,
  RUNTIME_NAME,
  VENDOR_ID,
  VENDOR_NAME,
  DEVICE_NUMBER,
  PLATFORM,
  DEVICE,
  CONTEXT,
  STREAM
};

/* By the property's number, negated. The vendor's traits give the C types that are missing. */
static const struct {
  const char *name, *c_type;
  int type;
} properties[] = {
    [RUNTIME_ID] = {"fr_id", "omp_interop_fr_t", OMP_RC_IS_INT},
    [RUNTIME_NAME] = {"fr_name", "const char *", OMP_RC_IS_STRING},
    [VENDOR_ID] = {"vendor", "int", OMP_RC_IS_INT},
    [VENDOR_NAME] = {"vendor_name", "const char *", OMP_RC_IS_STRING},
    [DEVICE_NUMBER] = {"device_num", "int", OMP_RC_IS_INT},
    [PLATFORM] = {"platform", "void *", OMP_RC_IS_POINTER},
    [DEVICE] = {"device", NULL, OMP_RC_IS_INT},
    [CONTEXT] = {"device_context", NULL, OMP_RC_IS_POINTER},
    [STREAM] = {"targetsync", NULL, OMP_RC_IS_POINTER},
};

static bool is_property(int property) { return property < 0 && property >= -STREAM; }

static const struct lt_interop_traits *traits_of(const struct omp_interop *object) {
  return &object->device->core->vendor->interop;
}

/* Whether the driver has no contexts, and knows a device by a pointer rather than by its index. */
static bool has_device_handle(const struct lt_interop_traits *traits) {
  return traits->device_type && !traits->context_type;
}

/* Returns false if the property has no value. The CPU device has no foreign runtime. */
static bool value_of(const struct omp_interop *object, int index, intptr_t *value) {
  const struct lt_interop_traits *traits = traits_of(object);
  const intptr_t values[] = {[RUNTIME_ID] = traits->runtime_id,
                             [RUNTIME_NAME] = (intptr_t)traits->runtime_name,
                             [VENDOR_ID] = traits->vendor_id,
                             [VENDOR_NAME] = (intptr_t)traits->vendor_name,
                             [DEVICE_NUMBER] = object->device->number,
                             [DEVICE] = has_device_handle(traits) ? (intptr_t)object->context
                                                                  : object->device->core->index,
                             [CONTEXT] = (intptr_t)object->context,
                             [STREAM] = (intptr_t)object->stream};
  if (index != DEVICE_NUMBER &&
      (!traits->runtime_id || index == PLATFORM || (index == CONTEXT && !traits->context_type)))
    return false;
  *value = values[index];
  return true;
}

static int type_of(const struct omp_interop *object, int index) {
  return index == DEVICE && has_device_handle(traits_of(object)) ? OMP_RC_IS_POINTER
                                                                 : properties[index].type;
}

/* A CUdevice is an integer, but LLVM gives it as a pointer and programs ask for it so. */
static bool can_give_as(const struct omp_interop *object, int index, int type) {
  return type_of(object, index) == type || (index == DEVICE && type == OMP_RC_IS_POINTER);
}

static intptr_t get(const struct omp_interop *object, int property, int type, int *outcome) {
  intptr_t value = 0;
  int result = !object                                 ? OMP_RC_EMPTY
               : !is_property(property)                ? OMP_RC_OUT_OF_RANGE
               : !can_give_as(object, -property, type) ? type_of(object, -property)
               : value_of(object, -property, &value)   ? OMP_RC_SUCCESS
                                                       : OMP_RC_NO_VALUE;
  if (outcome)
    *outcome = result;
  return value;
}

intptr_t lt_omp_get_interop_int(const struct omp_interop *object, int property, int *outcome) {
  return get(object, property, OMP_RC_IS_INT, outcome);
}

void *lt_omp_get_interop_ptr(const struct omp_interop *object, int property, int *outcome) {
  return (void *)get(object, property, OMP_RC_IS_POINTER, outcome);
}

const char *lt_omp_get_interop_str(const struct omp_interop *object, int property, int *outcome) {
  return (const char *)get(object, property, OMP_RC_IS_STRING, outcome);
}

const char *lt_omp_get_interop_name(const struct omp_interop *object, int property) {
  (void)object;
  return is_property(property) ? properties[-property].name : NULL;
}

const char *lt_omp_get_interop_type_desc(const struct omp_interop *object, int property) {
  intptr_t value;
  if (!object || !is_property(property) || !value_of(object, -property, &value))
    return NULL;
  switch (-property) {
  case DEVICE:
    return traits_of(object)->device_type;
  case CONTEXT:
    return traits_of(object)->context_type;
  case STREAM:
    return traits_of(object)->stream_type;
  default:
    return properties[-property].c_type;
  }
}

const char *lt_omp_get_interop_rec_desc(const struct omp_interop *object, int outcome) {
  static const char *const texts[] = {
      "the property has no value here", "success",
      "the object is omp_interop_none", "there is no such property",
      "the property is an integer",     "the property is a pointer",
      "the property is a string",       "the property could not be read"};
  (void)object;
  return outcome <= OMP_RC_NO_VALUE && outcome >= OMP_RC_OTHER ? texts[OMP_RC_NO_VALUE - outcome]
                                                               : NULL;
}

int lt_omp_get_num_interop_properties(const struct omp_interop *object) {
  (void)object;
  return 0; /* beyond the standard ones */
}
