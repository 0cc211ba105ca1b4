/* The demanglers on symbols that are damaged, cut short or made to be expensive. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbols/demangle/demangle.h"
#include "unit.h"

static const char *const symbols[] = {
	"_ZNKSt6vectorIiSaIiEE4sizeEv.isra.0",
	"_ZThn8_NSdD1Ev",
	"_ZTch0_v0_n24_N1AcvPT_IcEEv",
	"_Z3vecDv4_fCdDB7_PDoFvvEM1QKFivREPA2_A3_iU3AS1i",
	"_ZZ4mainENKUlTtTyETpTyT_IiEDpT0_E_clI1XJiEEEDaS0_S2_",
	"_ZN1SIiLi3EE1bIcQ1DIS_IT_XT0_EETL0__EEEvS2_1XIS2_ES7_",
	"_Z1fITk1CJicEEDTcmcldtfp_dnT_EfRplspfp0_sZT0_EPDtsrNT_1AE1xEQrQT__XnwLi1E_T_piENR1CE",
	"_ZZW3geoW6shapes3locS0_2InN3geoS0_2SqEPS1_Ed_NKUlS1_E_clB3tagES1_",
	"_Z1fIXtl1Udi1bLc1EEEXadsoKiL_Z1oE4pEELDmty1QEEvv",
	"_ZN3app41_$LT$impl$u20$gr$uf6$$udf$e..T$LT$A$GT$$GT$17h0123456789abcdefE",
	"_RINvC3appu9gre_6ka8iFG_UKCRL0_hEuDINtB2_1TlEp1OTbcEEL_AB2_j3_EB2_",
	"_RNCNvXs_C3appINtB6_1SKVNtB6_1PS1xRe6162_1yTc41_b1_EEWmRm1_m9_ENtB6_1T1f0B6_",
};

static const char *any_symbol(void)
{
	return symbols[random_below(COUNT_OF(symbols))];
}

/* Replaces a stretch with a byte, or with a stretch of any symbol. */
static char *mutate(const char *symbol)
{
	const char byte[] = { (char)random_bits(), 0 }, *donor = one_in(4) ? byte : any_symbol();
	size_t length = strlen(symbol), from = random_below(length + 1);
	size_t to = one_in(8) ? length : from + random_below(3);

	return text_format("%.*s%.*s%s", (int)from, symbol, (int)random_below(12),
			   donor + random_below(strlen(donor)),
			   symbol + (to < length ? to : length));
}

static void any_bytes_get_a_name(void **state)
{
	size_t rounds = 40000, demangled = 0;

	random_seed(1);
	for (size_t round = 0; round < rounds; round++) {
		AUTO_FREE char *once = mutate(any_symbol());
		AUTO_FREE char *symbol = one_in(2) ? mutate(once) : text_copy(once);
		AUTO_FREE char *simple = demangle(symbol, DEMANGLE_SIMPLE);
		AUTO_FREE char *full = demangle(symbol, DEMANGLE_FULL);

		assert_true(!*symbol || (*simple && *full));
		if (!strcmp(full, symbol))
			continue;
		demangled++;
		assert_string_not_equal(simple, symbol);
	}
	/* Otherwise the damage is too heavy to test much. */
	assert_between(demangled, rounds / 50, rounds);
}

static char *repeat(const char *text, size_t count)
{
	char *result = NEW_ARRAY(char, strlen(text) * count + 1), *end = result;

	while (count--)
		end = stpcpy(end, text);
	return result;
}

static void endless_nesting_is_refused(void **state)
{
	static const char *const nests[][2] = {
		{ "_Z1f", "P" },     { "_Z1f", "1AI" },	 { "_Z1fI", "J" },  { "_Z1fIX", "nt" },
		{ "_Z", "Z" },	     { "_Z", "Th0_" },	 { "_Z1fI", "Tp" }, { "_Z", "Ul" },
		{ "_Z1f", "F" },     { "_R", "Nv" },	 { "_RIC1a", "R" }, { "_RIC1aK", "A" },
		{ "_RIC1aWh", "O" }, { "_RNvB_", "1a" },
	};

	for (size_t i = 0; i < COUNT_OF(nests); i++) {
		AUTO_FREE char *nest = repeat(nests[i][1], 200000);
		AUTO_FREE char *symbol = text_format("%s%s", nests[i][0], nest);
		AUTO_FREE char *name = demangle(symbol, DEMANGLE_FULL);

		assert_true(!strcmp(name, symbol) || !strcmp(name, "f"));
	}
}

static void templates_nest_as_deep_as_compilers_allow(void **state)
{
	AUTO_FREE char *opening = repeat("1AI", 1024), *closing = repeat("E", 1024);
	AUTO_FREE char *symbol = text_format("_ZN1BI%si%sE1fEv", opening, closing);
	AUTO_FREE char *simple = demangle(symbol, DEMANGLE_SIMPLE);
	AUTO_FREE char *full = demangle(symbol, DEMANGLE_FULL);

	assert_string_equal(simple, "B::f");
	assert_true(text_starts_with(full, "B<A<A<") && text_ends_with(full, "> >::f()"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_get_a_name),
		cmocka_unit_test(endless_nesting_is_refused),
		cmocka_unit_test(templates_nest_as_deep_as_compilers_allow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
