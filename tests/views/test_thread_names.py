"""A call goes by the name that its thread had at the time."""

from support.building import program

RENAMING = """
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
void job(void) {}
int main(int n, char **v) {
    job();
    for (int i = 0; i < atoi(v[1]); i++) {
        char name[16];
        snprintf(name, sizeof(name), "job-%d", i);
        prctl(PR_SET_NAME, name);
        job();
    }
}
"""


def names(ftr, *options):
    return [line.partition("|")[0].strip()
            for line in ftr.replay("--no-sched", "-F", "job", *options, fields="task")]


def test_each_call_has_the_name_of_its_time(ftr):
    app = program(RENAMING, style="pg")
    for trace in "first", "second":
        ftr("record", "-d", trace, app, "2")
    expected = ["app", "job-0", "job-1"]
    assert names(ftr, "-d", "first") == expected
    assert [thread["name"] for thread in ftr.json("info", "-d", "first")["threads"]] == ["job-1"]
    ftr("merge", "-o", "ftr.data", "first", "second")
    assert names(ftr) == expected * 2


def test_a_name_that_was_forgotten_is_blank(ftr):
    ftr("record", program(RENAMING, style="pg"), "5000")
    found = names(ftr)
    blank = found.count("")
    assert 0 < blank < 3000
    assert found[blank:] == [f"job-{i}" for i in range(blank - 1, 5000)]
