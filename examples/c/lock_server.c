/* A lock server and its clients, over a simulated network. -DPLANTED_BUG adds a tempting shortcut. */
#include <stdlib.h>

#include "adapter.h"

enum message { REQUEST, GRANT, RELEASE, MESSAGES };
enum phase { IDLE, WAITING, HOLDING };
enum { NOBODY = -1 };

struct client {
    enum phase phase;
    bool in_flight[MESSAGES];
};

struct service {
    int owner;
    struct client clients[];
};

static bool deliver(struct client *client, enum message message) {
    bool is_there = client->in_flight[message];
    client->in_flight[message] = false;
    return is_there;
}

static bool move(struct client *client, enum phase from, enum phase to, enum message sent) {
    if (client->phase != from) return false;
    client->phase = to;
    client->in_flight[sent] = true;
    return true;
}

static bool may_grant(const struct service *service, int client) {
#ifdef PLANTED_BUG
    /* The owner may have the lock again. But its release can still be on the way, and will free it. */
    if (service->owner == client) return true;
#endif
    (void)client;
    return service->owner == NOBODY;
}

/* ---- The adapter ---- */

static struct client *client(void *nodes, hr_value i) { return &((struct service *)nodes)->clients[i]; }

static void *create(const struct hr_sizes *sizes) {
    struct service *service = malloc(sizeof *service + (size_t)sizes->n_process * sizeof(struct client));
    if (!service) abort();
    service->owner = NOBODY;
    return service;
}

static void initialize(void *nodes, int node) { *client(nodes, node) = (struct client){.phase = IDLE}; }

static bool ask(void *nodes, hr_value i) { return move(client(nodes, i), IDLE, WAITING, REQUEST); }

static bool unlock(void *nodes, hr_value i) { return move(client(nodes, i), HOLDING, IDLE, RELEASE); }

static bool receive(void *nodes, hr_value i) {
    if (!deliver(client(nodes, i), GRANT)) return false;
    client(nodes, i)->phase = HOLDING;
    return true;
}

static bool serve(void *nodes, hr_value i) {
    struct service *service = nodes;
    if (!may_grant(service, (int)i) || !deliver(client(nodes, i), REQUEST)) return false;
    service->owner = (int)i;
    client(nodes, i)->in_flight[GRANT] = true;
    return true;
}

static bool collect(void *nodes, hr_value i) {
    if (!deliver(client(nodes, i), RELEASE)) return false;
    ((struct service *)nodes)->owner = NOBODY;
    return true;
}

static hr_value read_pc(void *nodes, hr_value i) {
    const hr_value names[] = {[IDLE] = SYM_idle, [WAITING] = SYM_waiting, [HOLDING] = SYM_holding};
    return names[client(nodes, i)->phase];
}

static hr_value read_request(void *nodes, hr_value i) { return client(nodes, i)->in_flight[REQUEST]; }
static hr_value read_grant(void *nodes, hr_value i) { return client(nodes, i)->in_flight[GRANT]; }
static hr_value read_release(void *nodes, hr_value i) { return client(nodes, i)->in_flight[RELEASE]; }
static hr_value read_free(void *nodes) { return ((struct service *)nodes)->owner == NOBODY; }

const struct hr_adapter hr_adapter = {
    .create = create,
    .initialize = initialize,
    .destroy = free,
    .fire_ask = ask,
    .fire_receive = receive,
    .fire_unlock = unlock,
    .fire_serve = serve,
    .fire_collect = collect,
    .read_pc = read_pc,
    .read_request = read_request,
    .read_grant = read_grant,
    .read_release = read_release,
    .read_free = read_free,
};
