// Runs the SQL on standard input against a database in memory, and prints a checksum of the results.
#include <stdio.h>

#include "sqlite3.h"

static char sql[1 << 16];

static int add_row(void *sum, int columns, char **values, char **names) {
    unsigned *hash = sum;
    for (int column = 0; column < columns; column++)
        for (const char *letter = values[column]; letter && *letter; letter++) *hash = *hash * 31 + *letter;
    return 0;
}

int main(void) {
    sqlite3 *db;
    char *error;
    unsigned hash = 0;
    fread(sql, 1, sizeof sql - 1, stdin);
    sqlite3_open(":memory:", &db);
    if (sqlite3_exec(db, sql, add_row, &hash, &error)) return fprintf(stderr, "%s\n", error), 1;
    printf("%u\n", hash);
    return sqlite3_close(db);
}
