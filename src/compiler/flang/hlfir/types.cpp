// Implements types.h. Each function is a thin wrapper of flang's or MLIR's C++ interface.
#include <flang/Optimizer/Dialect/FIRAttr.h>
#include <flang/Optimizer/Dialect/FIRType.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Dialect/OpenMP/OpenMPOpsAttributes.h>

extern "C" {
#include "compiler/flang/hlfir/types.h"
}

using mlir::cast;
using mlir::isa;

hlfir_kind hlfir_kind_of(MlirType type) {
  mlir::Type it = unwrap(type);
  return fir::isa_ref_type(it)         ? HLFIR_REFERENCE
         : isa<fir::BaseBoxType>(it)   ? HLFIR_DESCRIPTOR
         : isa<fir::SequenceType>(it)  ? HLFIR_ARRAY
         : isa<fir::CharacterType>(it) ? HLFIR_CHARACTER
         : isa<fir::RecordType>(it)    ? HLFIR_DERIVED
                                       : HLFIR_OTHER;
}

MlirType hlfir_type_inside(MlirType type) {
  mlir::Type it = unwrap(type);
  if (auto descriptor = mlir::dyn_cast<fir::BaseBoxType>(it))
    return wrap(descriptor.getEleTy());
  return wrap(fir::isa_ref_type(it) ? fir::unwrapRefType(it) : fir::unwrapSequenceType(it));
}

MlirType hlfir_element_type(MlirType type) {
  MlirType inside = hlfir_type_inside(type);
  return inside.ptr == type.ptr ? type : hlfir_element_type(inside);
}

bool hlfir_is_scalar(MlirType type) {
  MlirType inside = hlfir_type_inside(type);
  return inside.ptr == type.ptr || (hlfir_kind_of(type) != HLFIR_ARRAY && hlfir_is_scalar(inside));
}

MlirType hlfir_reference_to(MlirType type) { return wrap(fir::ReferenceType::get(unwrap(type))); }
MlirType hlfir_descriptor_of(MlirType type) { return wrap(fir::BoxType::get(unwrap(type))); }

int hlfir_rank(MlirType type) {
  auto array = mlir::dyn_cast<fir::SequenceType>(unwrap(type));
  return array ? static_cast<int>(array.getDimension()) : 0;
}

int64_t hlfir_extent(MlirType array, int dimension) {
  return std::max<int64_t>(cast<fir::SequenceType>(unwrap(array)).getShape()[dimension], -1);
}

int64_t hlfir_character_length(MlirType character) {
  return std::max<int64_t>(cast<fir::CharacterType>(unwrap(character)).getLen(), -1);
}

unsigned hlfir_type_kind(MlirType type) {
  if (auto character = mlir::dyn_cast<fir::CharacterType>(unwrap(type)))
    return character.getFKind();
  auto logical = mlir::dyn_cast<fir::LogicalType>(unwrap(type));
  return logical ? logical.getFKind() : 0;
}

int hlfir_component_count(MlirType type) {
  auto derived = mlir::dyn_cast<fir::RecordType>(unwrap(type));
  return derived ? static_cast<int>(derived.getNumFields()) : 0;
}

MlirType hlfir_component_type(MlirType type, int index) {
  return wrap(cast<fir::RecordType>(unwrap(type)).getType(index));
}

MlirStringRef hlfir_derived_name(MlirType type) {
  return wrap(cast<fir::RecordType>(unwrap(type)).getName());
}

MlirStringRef hlfir_component_name(MlirType type, int index) {
  std::string name = cast<fir::RecordType>(unwrap(type)).getTypeList()[index].first;
  return wrap(mlir::StringAttr::get(unwrap(type).getContext(), name).getValue());
}

bool hlfir_has_indirect_parts(MlirType type) {
  mlir::Type it = unwrap(type);
  return fir::isAllocatableType(it) || fir::isPointerType(it) || fir::isPolymorphicType(it) ||
         fir::isRecordWithAllocatableMember(fir::getFortranElementType(it));
}

bool hlfir_is_allocatable(MlirType type) { return fir::isAllocatableType(unwrap(type)); }
bool hlfir_is_polymorphic(MlirType type) { return fir::isPolymorphicType(unwrap(type)); }

static bool has_attribute(MlirOperation declaration, fir::FortranVariableFlagsEnum attribute) {
  auto flags = unwrap(declaration)->getAttrOfType<fir::FortranVariableFlagsAttr>("fortran_attrs");
  return flags && bitEnumContainsAny(flags.getFlags(), attribute);
}

bool hlfir_is_optional(MlirOperation declaration) {
  return has_attribute(declaration, fir::FortranVariableFlagsEnum::optional);
}

bool hlfir_is_intent_in(MlirOperation declaration) {
  return has_attribute(declaration, fir::FortranVariableFlagsEnum::intent_in);
}

unsigned hlfir_map_flags(MlirOperation map) {
  mlir::Attribute flags = unwrap(map)->getAttr("map_type");
  return static_cast<unsigned>(cast<mlir::omp::ClauseMapFlagsAttr>(flags).getValue());
}

MlirAttribute hlfir_map_flags_attribute(MlirContext context, unsigned flags) {
  return wrap(mlir::omp::ClauseMapFlagsAttr::get(unwrap(context),
                                                 static_cast<mlir::omp::ClauseMapFlags>(flags)));
}
