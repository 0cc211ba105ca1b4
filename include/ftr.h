/*
 * Lets a C or C++ program speak to ftr: turn tracing on and off, ask for a snapshot, leave a mark,
 * and name regions, which appear as calls. docs/api.md has the details.
 *
 * It needs no library, and does nothing unless the program is traced. All of it is safe in any
 * thread and in signal handlers, and leaves errno alone. Text is copied, and may be NULL.
 *
 * Define FTR_DISABLE to compile it away; arguments are still evaluated. Names that end in an
 * underscore are private. This file may be copied into any project, under ftr's MIT licence.
 */
#ifndef FTR_H
#define FTR_H

#include <limits.h> /* defines __GLIBC__ */
#include <stddef.h>

/*
 * The binary interface is one function of the runtime's,
 *
 *	size_t ftr_request(int request, const char *text, size_t number);
 *
 * and these requests. They never change, and an unknown one does nothing and gives 0.
 */
enum ftr_request_kind {
	FTR_REQUEST_ON = 1,
	FTR_REQUEST_OFF = 2,
	FTR_REQUEST_SNAPSHOT = 3,
	FTR_REQUEST_MARK = 4, /* takes text */
	FTR_REQUEST_REGION_BEGIN = 5, /* takes text, and gives a number */
	FTR_REQUEST_REGION_END = 6 /* takes that number */
};

/* No program has this address: it is "ftr-api" after a byte of ones. */
#define FTR_KEY_ 0xff6674722d617069

#if defined(__GNUC__) && defined(__GLIBC__) && defined(__LP64__) && !defined(FTR_DISABLE)
#define FTR_ENABLED 1
#else
#define FTR_ENABLED 0
#endif

/* Leaves no function behind that could be given a hook or be patched. */
#ifdef __GNUC__
#define FTR_INLINE_ __inline__ __attribute__((__always_inline__, __no_instrument_function__))
#define FTR_UNUSED_ __attribute__((__unused__))
#else
#define FTR_INLINE_ inline
#define FTR_UNUSED_
#endif

#ifdef __cplusplus
#define FTR_CAST_(type, value) reinterpret_cast<type>(value)
extern "C" {
#else
#define FTR_CAST_(type, value) ((type)(value))
#endif

#if FTR_ENABLED
/*
 * glibc's __argz_count counts the strings in so many bytes, so for no bytes it reads nothing and
 * gives 0. The runtime's version answers the key with the address of ftr_request. A weak reference
 * would be plainer, but mold resolves those to 0, as all linkers do for clang's -fno-pie.
 * dlsym and getauxval would change dlerror or errno, and a system call could meet a sandbox.
 */
extern size_t ftr_find_(const char *, size_t) __asm__("__argz_count")
	__attribute__((__visibility__("default"), __nothrow__));

/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): all of it is safe there. */
static FTR_INLINE_ size_t ftr_request_(int ftr_kind_, const char *ftr_text_, size_t ftr_number_)
{
	typedef size_t (*ftr_entry_)(int, const char *, size_t);
	static size_t ftr_known_; /* 0 at first, and 1 if there is no runtime */
	size_t ftr_address_ = __atomic_load_n(&ftr_known_, __ATOMIC_RELAXED);

	if (__builtin_expect(ftr_address_ == 1, 1))
		return 0;
	if (!ftr_address_) {
		ftr_address_ = ftr_find_(FTR_CAST_(const char *, FTR_KEY_), 0);
		__atomic_store_n(&ftr_known_, ftr_address_ ? ftr_address_ : 1, __ATOMIC_RELAXED);
		if (!ftr_address_)
			return 0;
	}
	return FTR_CAST_(ftr_entry_, ftr_address_)(ftr_kind_, ftr_text_, ftr_number_);
}
/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */
#else
static FTR_INLINE_ size_t ftr_request_(int ftr_kind_, const char *ftr_text_, size_t ftr_number_)
{
	(void)ftr_kind_, (void)ftr_text_, (void)ftr_number_;
	return 0;
}
#endif

/* These act on all threads and processes of the recording, like 'ftr control'. */
static FTR_INLINE_ void ftr_on(void)
{
	ftr_request_(FTR_REQUEST_ON, "", 0);
}

static FTR_INLINE_ void ftr_off(void)
{
	ftr_request_(FTR_REQUEST_OFF, "", 0);
}

/* Under 'ftr record --ring', asks for the recent calls to be saved. */
static FTR_INLINE_ void ftr_snapshot(void)
{
	ftr_request_(FTR_REQUEST_SNAPSHOT, "", 0);
}

/* Puts up to 511 bytes of text among the thread's calls. */
static FTR_INLINE_ void ftr_mark(const char *ftr_text_)
{
	ftr_request_(FTR_REQUEST_MARK, ftr_text_, 0);
}

/* A plain value, which needs no freeing. Ending one that is all zero does nothing. */
typedef struct ftr_region {
	size_t number_;
} ftr_region;

/* A recording keeps 65,536 names of up to 255 bytes, so put what varies in a mark. */
static FTR_INLINE_ ftr_region ftr_region_begin(const char *ftr_name_)
{
	ftr_region ftr_begun_;

	ftr_begun_.number_ = ftr_request_(FTR_REQUEST_REGION_BEGIN, ftr_name_, 0);
	return ftr_begun_;
}

/* Call this in the thread that began the region. */
static FTR_INLINE_ void ftr_region_end(ftr_region ftr_begun_)
{
	if (ftr_begun_.number_)
		ftr_request_(FTR_REQUEST_REGION_END, "", ftr_begun_.number_);
}

#define FTR_PASTE_(a, b) a##b
#define FTR_JOIN_(a, b) FTR_PASTE_(a, b)
#define FTR_GUARD_ FTR_JOIN_(ftr_guard_, __COUNTER__)

#ifdef __cplusplus
}

/* A region for as long as the object lives. */
class ftr_scoped_region
{
      public:
	FTR_INLINE_ explicit ftr_scoped_region(const char *ftr_name_)
	    : region_(ftr_region_begin(ftr_name_))
	{
	}

	FTR_INLINE_ ~ftr_scoped_region()
	{
		ftr_region_end(region_);
	}

      private:
	ftr_scoped_region(const ftr_scoped_region &);
	ftr_scoped_region &operator=(const ftr_scoped_region &);

	ftr_region region_;
};

/* Declares a region that lasts until the end of the enclosing block. */
#define FTR_REGION(name) const ftr_scoped_region FTR_GUARD_ FTR_UNUSED_(name)
#elif FTR_ENABLED
static FTR_INLINE_ void ftr_end_guard_(const ftr_region *ftr_begun_)
{
	ftr_region_end(*ftr_begun_);
}

#define FTR_REGION(name)                                                                       \
	const ftr_region FTR_GUARD_ __attribute__((__cleanup__(ftr_end_guard_), __unused__)) = \
		ftr_region_begin(name)
#else
#define FTR_REGION(name) const ftr_region FTR_GUARD_ FTR_UNUSED_ = ftr_region_begin(name)
#endif

#endif
