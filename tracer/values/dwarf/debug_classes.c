#include "values/dwarf/debug_classes.h"

#include <string.h>
#include <sys/param.h>

#include "symbols/dies.h"

struct special_members {
	bool is_non_trivial;
	unsigned copiers, deleted_copiers; /* copy and move constructors */
	/* A constructor would be a copy constructor if its other parameters had defaults. */
	bool may_copy;
	bool assigns_by_move;
};

static bool is_same_class(Dwarf_Die *type, Dwarf_Die *class)
{
	return !dwarf_peel_type(type, type) && tag_is_class(dwarf_tag(type)) &&
	       (type->addr == class->addr || die_follow(type, DW_AT_signature, type) ||
		dwarf_hasattr(type, DW_AT_declaration)) &&
	       !strcmp(die_name(type), die_name(class));
}

/* Returns the tag of the first parameter's type if that is a reference to the class, or else 0. */
static int takes_own_class(Dwarf_Die *method, Dwarf_Die *class, unsigned *parameters)
{
	int found = 0;

	die_each_child(child, method) {
		Dwarf_Die type;

		if (dwarf_tag(child) == DW_TAG_template_type_parameter)
			return 0;
		if (dwarf_tag(child) != DW_TAG_formal_parameter ||
		    die_flag(child, DW_AT_artificial) || ++*parameters > 1 ||
		    !die_follow(child, DW_AT_type, &type) || dwarf_peel_type(&type, &type))
			continue;

		int tag = dwarf_tag(&type);

		if ((tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) &&
		    die_follow(&type, DW_AT_type, &type) && is_same_class(&type, class))
			found = tag;
	}
	return found;
}

static void note_method(struct special_members *members, Dwarf_Die *method, Dwarf_Die *class)
{
	const char *name = die_name(method), *class_name = die_name(class);
	size_t length = strcspn(class_name, "<");
	bool is_deleted = die_flag(method, DW_AT_deleted);
	bool is_provided =
		!is_deleted && die_number(method, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class;
	bool constructs = !strncmp(name, class_name, length) && !name[length];
	unsigned parameters = 0;

	if (die_flag(method, DW_AT_artificial))
		return;
	members->is_non_trivial |= *name == '~' && is_provided;
	if (!strcmp(name, "operator="))
		members->assigns_by_move |=
			takes_own_class(method, class, &parameters) == DW_TAG_rvalue_reference_type;
	if (!constructs || !takes_own_class(method, class, &parameters))
		return;
	if (parameters > 1) {
		members->may_copy = true;
		return;
	}
	members->is_non_trivial |= is_provided;
	members->copiers++;
	members->deleted_copiers += is_deleted;
}

enum passing class_passing(Dwarf_Die *class, enum passing of_fields)
{
	uint64_t stated = die_number(class, DW_AT_calling_convention, 0);
	struct special_members members = { 0 };

	if (stated == DW_CC_pass_by_reference)
		return PASSED_BY_REFERENCE;
	if (stated == DW_CC_pass_by_value)
		return PASSED_BY_VALUE;
	die_each_child(child, class) {
		int tag = dwarf_tag(child);

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inheritance)
			members.is_non_trivial |= die_number(child, DW_AT_virtuality, 0) != 0;
		if (tag == DW_TAG_subprogram)
			note_method(&members, child, class);
	}
	if (members.is_non_trivial ||
	    (members.copiers ? members.deleted_copiers == members.copiers :
			       members.assigns_by_move))
		return PASSED_BY_REFERENCE;
	return MAX(of_fields,
		   members.may_copy && !members.copiers ? PASSING_UNKNOWN : PASSED_BY_VALUE);
}
