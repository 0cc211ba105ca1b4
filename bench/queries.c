/* A program that is no interpreter: SQLite fills a table in memory, indexes it and queries it. */
#include <sqlite3.h>
#include <stdio.h>

static const char work[] =
	"CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, amount REAL);"
	"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)"
	" INSERT INTO orders SELECT i, 'customer ' || (i * 7919 % 5003), i * 31 % 997 / 4.0 FROM n;"
	"CREATE INDEX by_customer ON orders(customer);"
	"SELECT customer, sum(amount) FROM orders GROUP BY customer ORDER BY 2 DESC LIMIT 3;"
	"UPDATE orders SET amount = amount * 2 WHERE customer LIKE '%7';"
	"SELECT count(*) FROM orders a JOIN orders b ON b.id = a.id * 3 WHERE a.amount > b.amount;";

int main(void)
{
	sqlite3 *database;

	if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, work, NULL, NULL, NULL)) {
		fprintf(stderr, "%s\n", sqlite3_errmsg(database));
		return 1;
	}
	return sqlite3_close(database);
}
