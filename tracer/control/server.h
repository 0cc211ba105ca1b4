/*
 * The recorder's end of the link. It never blocks, and any input on the link sends the process
 * SIGURG. It has one request in hand at a time, and knows nothing of what requests mean.
 */
#pragma once

#include "control/link.h"

struct server;

/* Warns if there can be no socket. Such a server has no requests. The pid may be 0. */
struct server *server_create(pid_t attached);
void server_destroy(struct server *server);

/* Takes the next request in hand, or returns 0. One of the next three must follow a request. */
enum link_request server_take_request(struct server *server);
void server_answer(struct server *server, bool succeeded, const void *bytes, size_t size);
void server_answer_text(struct server *server, bool succeeded, const char *text);
void server_answer_later(struct server *server);

/* Whether any client that is still there has asked for figures. */
bool server_is_watched(const struct server *server);

/* Stops listening, gives this answer to all who wait for a later one, and drops every client. */
void server_conclude(struct server *server, bool succeeded, const char *text);
