#include "frames.h"

#include "objects.h"

#define CO_VARARGS 4
#define CO_VARKEYWORDS 8
#define LAST_INDIRECT_MINOR 12
#define REFERENCE_TAGS 7UL /* from 3.14, the low bits of a reference in a frame */
#define WORDS_BEFORE_VARIABLES 9 /* in a frame of 3.11 */
#define SEARCHED_WORDS 24
/* The test's own frames are within this distance of each other on the C stack. */
#define MAX_STACK_DISTANCE (64 << 10)
/* A code object's instructions follow its fields, which take less than this. */
#define MAX_CODE_FIELDS 512
/* No address in user space has bits here. */
#define OFFSET_SHIFT 40

struct frame_layout frame_layout;
static struct object *offset_name;

/* A PyFrameObject begins with f_back and f_frame. */
static struct frame *inside_of(struct object *frame_object)
{
	return ((struct frame *const *)fields_of(frame_object))[1];
}

/* This is called from a function, which Python code has called. */
static struct object *test_layout(struct object *self, struct object *const *unused, ssize_t count)
{
	struct object *object = py.PyEval_GetFrame();
	OWNED outer = py.PyFrame_GetBack(object);
	OWNED outer_code = py.PyFrame_GetCode(outer);
	void *const *words = (void *const *)py.PyThreadState_Get();
	const bool is_indirect = py.minor <= LAST_INDIRECT_MINOR;
	const struct frame *frame = inside_of(object);

	for (size_t i = 1; i < SEARCHED_WORDS && !frame_layout.offset; i++) {
		const bool is_on_stack =
			(uintptr_t)words[i] - (uintptr_t)__builtin_frame_address(0) <
			MAX_STACK_DISTANCE;

		if ((is_indirect ? is_on_stack && *(void **)words[i] == frame :
				   words[i] == frame) &&
		    frame->previous == inside_of(outer) &&
		    ((uintptr_t)frame->previous->code & ~REFERENCE_TAGS) == (uintptr_t)outer_code &&
		    (uintptr_t)frame->previous->instruction - (uintptr_t)outer_code -
				    (uintptr_t)py.PyFrame_GetLasti(outer) <
			    MAX_CODE_FIELDS)
			frame_layout = (struct frame_layout){ i * sizeof(*words), is_indirect };
	}
	return py.Py_BuildValue("");
}

void frames_learn(void)
{
	static struct method method = { "test", test_layout, METH_FASTCALL, NULL };

	if (py.minor < QUALNAME_MINOR)
		offset_name = py.PyUnicode_InternFromString("f_lasti");
	if (py.minor < MONITORING_MINOR || frame_layout.offset)
		return;

	OWNED code = py.Py_CompileString("(lambda: test())()", OWN_FILE, AS_EXPRESSION);
	OWNED globals =
		py.Py_BuildValue("{sN}", "test", py.PyCMethod_New(&method, NULL, NULL, NULL));

	if (code && globals)
		py.Py_DecRef(py.PyEval_EvalCode(code, globals, globals));
	py.PyErr_Clear();
}

struct frame *frame_of_object(struct object *frame_object)
{
	return frame_layout.offset ? inside_of(frame_object) : (struct frame *)frame_object;
}

struct frame *frame_current(void)
{
	return frame_layout.offset ? frame_of_state(py.PyThreadState_Get()) :
				     (struct frame *)py.PyEval_GetFrame();
}

struct frame *frame_caller(struct frame *frame)
{
	if (frame_layout.offset)
		return frame->previous;

	/* The caller is running, and so stays alive. */
	OWNED caller = py.PyFrame_GetBack((struct object *)frame);

	return (struct frame *)caller;
}

bool frame_runs(struct frame *frame, const struct object *code)
{
	if (!frame || frame_layout.offset)
		return frame && ((uintptr_t)frame->code & ~REFERENCE_TAGS) == (uintptr_t)code;

	OWNED own = py.PyFrame_GetCode((struct object *)frame);

	return own == code && frame == frame_current();
}

long frame_offset(struct frame *frame)
{
	if (frame_layout.offset)
		return py.PyUnstable_InterpreterFrame_GetLasti(frame);
	if (py.minor >= QUALNAME_MINOR)
		return py.PyFrame_GetLasti((struct object *)frame);

	OWNED number = py.PyObject_GetAttr((struct object *)frame, offset_name);

	return number ? py.PyLong_AsLong(number) : -1;
}

uintptr_t frame_place(struct frame *frame, const struct object *code)
{
	return frame_layout.offset ?
		       (uintptr_t)frame->instruction :
		       (uintptr_t)code + ((uintptr_t)frame_offset(frame) << OFFSET_SHIFT);
}

uint32_t frame_line(struct frame *frame)
{
	const int line = frame_layout.offset ? py.PyUnstable_InterpreterFrame_GetLine(frame) :
					       py.PyFrame_GetLineNumber((struct object *)frame);

	return line > 0 ? (uint32_t)line : 0;
}

size_t code_parameters(struct object *code)
{
	const long flags = number_attribute(code, "co_flags");
	const long count = number_attribute(code, "co_argcount") +
			   number_attribute(code, "co_kwonlyargcount") + !!(flags & CO_VARARGS) +
			   !!(flags & CO_VARKEYWORDS);

	return count > 0 ? (size_t)count : 0;
}

/* Before 3.12 only f_locals gives a variable, and that fills a dictionary that the program may
 * hold. */
static struct object *read_variable(struct object *frame, struct object *code, ssize_t index,
				    const struct object *name)
{
	struct object *const *slots =
		py.minor == QUALNAME_MINOR ?
			(struct object *const *)inside_of(frame) + WORDS_BEFORE_VARIABLES :
			(struct object *const *)((char *)frame +
						 type_fields(type_of(frame))->basic_size) -
				1;
	OWNED cells = py.PyObject_GetAttrString(code, "co_cellvars");
	struct object *value = slots[index];

	/* The names are interned. A cell begins with its value. */
	for (ssize_t i = cells ? py.PyTuple_Size(cells) : 0; i--;) {
		if (py.PyTuple_GetItem(cells, i) != name)
			continue;
		value = py.minor == QUALNAME_MINOR ?
				value :
				slots[number_attribute(code, "co_nlocals") + i];
		value = value ? *(struct object *const *)fields_of(value) : NULL;
	}
	py.Py_IncRef(value);
	return value;
}

void frame_arguments(struct object *code, struct object **arguments, size_t count)
{
	struct object *frame = count ? py.PyEval_GetFrame() : NULL;
	OWNED names = frame ? py.PyObject_GetAttrString(code, "co_varnames") : NULL;

	for (ssize_t i = 0; i < (ssize_t)count; i++) {
		struct object *name = names ? py.PyTuple_GetItem(names, i) : NULL;

		arguments[i] = !name		 ? NULL :
			       py.PyFrame_GetVar ? py.PyFrame_GetVar(frame, name) :
						   read_variable(frame, code, i, name);
		py.PyErr_Clear();
	}
}
