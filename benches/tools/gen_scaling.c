/* Writes OTF2 traces in which one thing grows with SIZE, with the reference library.
 *
 *   gen_scaling DIR SHAPE SIZE
 *
 *   ranks     SIZE ranks work three times, and meet in an Allreduce
 *   master    a master hands ten jobs to each of SIZE workers
 *   ahead     one rank has sent SIZE messages long before the other takes them
 *   bcasts    the root of SIZE broadcasts runs far ahead of seven slow ranks
 *   requests  two ranks complete SIZE non-blocking messages in one Waitall
 *   regions   16 ranks call each of SIZE functions once
 */
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAIN, SEND, RECV, ISEND, IRECV, WAITALL, BCAST, ALLREDUCE, WORK };
enum { WORLD = 0, TAG = 0, BYTES = 8, CALL_NS = 100, WORK_NS = 10000 };

static OTF2_EvtWriter *writer;
static uint64_t size, now;

static void enter(uint32_t region) { OTF2_EvtWriter_Enter(writer, NULL, now, region); }
static void leave(uint32_t region) { OTF2_EvtWriter_Leave(writer, NULL, now, region); }

/* Lets a call last until its partner has come. */
static void wait_for(uint64_t arrival) { now = (arrival > now ? arrival : now) + CALL_NS; }

static void work(uint32_t region, uint64_t ns) {
    enter(region);
    now += ns;
    leave(region);
}

static void send_to(uint32_t rank) {
    enter(SEND);
    OTF2_EvtWriter_MpiSend(writer, NULL, now, rank, WORLD, TAG, BYTES);
    now += CALL_NS;
    leave(SEND);
}

static void receive_from(uint32_t rank, uint64_t sent) {
    enter(RECV);
    wait_for(sent);
    OTF2_EvtWriter_MpiRecv(writer, NULL, now, rank, WORLD, TAG, BYTES);
    leave(RECV);
}

static void collective(uint32_t region, uint64_t arrival) {
    enter(region);
    OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, now);
    wait_for(arrival);
    OTF2_CollectiveOp op = region == BCAST ? OTF2_COLLECTIVE_OP_BCAST : OTF2_COLLECTIVE_OP_ALLREDUCE;
    OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, now, op, WORLD, region == BCAST ? 0 : OTF2_UNDEFINED_UINT32, BYTES, BYTES);
    leave(region);
}

/* Rank 0 takes twice as long as the others. */
static void iteration(uint32_t rank, uint32_t first_region, uint32_t regions) {
    uint64_t last_arrival = now + 2 * WORK_NS * regions;
    for (uint32_t i = 0; i < regions; i++) work(first_region + i, rank == 0 ? 2 * WORK_NS : WORK_NS);
    collective(ALLREDUCE, last_arrival);
}

static void ranks(uint32_t rank) {
    for (int i = 0; i < 3; i++) iteration(rank, WORK, 1);
}

static void regions(uint32_t rank) {
    for (uint32_t first = 0; first + 50 <= size; first += 50) iteration(rank, WORK + first, 50);
}

static void master(uint32_t rank) {
    for (uint64_t job = 0; rank == 0 && job < 10 * size; job++) {
        work(WORK, WORK_NS);
        send_to(1 + job % size);
    }
    for (uint64_t job = rank - 1; rank > 0 && job < 10 * size; job += size) {
        receive_from(0, job * (WORK_NS + CALL_NS) + WORK_NS);
        work(WORK, WORK_NS);
    }
}

static void ahead(uint32_t rank) {
    for (uint64_t i = 0; i < size; i++) {
        work(WORK, rank == 0 ? CALL_NS : WORK_NS);
        if (rank == 0) send_to(1);
        else receive_from(0, 0);
    }
}

static void bcasts(uint32_t rank) {
    for (uint64_t i = 0; i < size; i++) {
        work(WORK, rank == 0 ? CALL_NS : WORK_NS);
        collective(BCAST, 0);
    }
}

static void requests(uint32_t rank) {
    uint32_t post = rank == 0 ? ISEND : IRECV;
    for (uint64_t request = 1; request <= size; request++) {
        enter(post);
        if (rank == 0) OTF2_EvtWriter_MpiIsend(writer, NULL, now, 1, WORLD, TAG, BYTES, request);
        else OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, now, request);
        now += CALL_NS;
        leave(post);
    }
    enter(WAITALL);
    for (uint64_t request = 1; request <= size; request++) {
        now += CALL_NS;
        if (rank == 0) OTF2_EvtWriter_MpiIsendComplete(writer, NULL, now, request);
        else OTF2_EvtWriter_MpiIrecv(writer, NULL, now, 0, WORLD, TAG, BYTES, request);
    }
    leave(WAITALL);
}

static void write_definitions(OTF2_Archive *archive, uint32_t rank_count, const uint64_t *events, uint32_t region_count,
                              uint64_t end) {
    static const char *names[] = {"main",      "MPI_Send",    "MPI_Recv",  "MPI_Isend",
                                  "MPI_Irecv", "MPI_Waitall", "MPI_Bcast", "MPI_Allreduce"};
    OTF2_GlobalDefWriter *w = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(w, 1000000000, 0, end, OTF2_UNDEFINED_TIMESTAMP);
    OTF2_StringRef empty = region_count;
    OTF2_GlobalDefWriter_WriteString(w, empty, "");
    for (uint32_t region = 0; region < region_count; region++) {
        char name[32];
        snprintf(name, sizeof name, region < WORK ? names[region] : "function_%u", region);
        OTF2_Paradigm paradigm = region > MAIN && region < WORK ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_COMPILER;
        OTF2_GlobalDefWriter_WriteString(w, region, name);
        OTF2_GlobalDefWriter_WriteRegion(w, region, region, region, empty, OTF2_REGION_ROLE_FUNCTION, paradigm, 0, empty, 0, 0);
    }
    OTF2_GlobalDefWriter_WriteSystemTreeNode(w, 0, empty, empty, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    uint64_t *members = malloc(rank_count * sizeof *members);
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        members[rank] = rank;
        OTF2_GlobalDefWriter_WriteLocationGroup(w, rank, empty, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(w, rank, empty, OTF2_LOCATION_TYPE_CPU_THREAD, events[rank], rank);
    }
    OTF2_GlobalDefWriter_WriteGroup(w, 0, empty, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, rank_count, members);
    OTF2_GlobalDefWriter_WriteGroup(w, 1, empty, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, rank_count, members);
    OTF2_GlobalDefWriter_WriteComm(w, WORLD, empty, 1, OTF2_UNDEFINED_COMM, 0);
    free(members);
}

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller, bool final) {
    return OTF2_FLUSH;
}

int main(int argc, char **argv) {
    if (argc != 4) return fputs("usage: gen_scaling DIR SHAPE SIZE\n", stderr), 2;
    size = atof(argv[3]);
    const struct { const char *name; void (*write)(uint32_t rank); uint32_t ranks, functions; } shapes[] = {
        {"ranks", ranks, size, 1},  {"master", master, size + 1, 1}, {"ahead", ahead, 2, 1},
        {"bcasts", bcasts, 8, 1},   {"requests", requests, 2, 1},    {"regions", regions, 16, size}, {NULL}}, *shape = shapes;
    while (shape->name && strcmp(shape->name, argv[2])) shape++;
    if (!shape->name) return fputs("gen_scaling: no such shape\n", stderr), 2;

    OTF2_Archive *archive = OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, 1 << 18, 1 << 20,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_FlushCallbacks callbacks = {flush, NULL};
    OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
    if (OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS) return 1;
    OTF2_Archive_OpenEvtFiles(archive);
    uint64_t *events = malloc(shape->ranks * sizeof *events), end = 0;
    for (uint32_t rank = 0; rank < shape->ranks; rank++) {
        writer = OTF2_Archive_GetEvtWriter(archive, rank);
        now = 0;
        enter(MAIN);
        shape->write(rank);
        leave(MAIN);
        end = now > end ? now : end;
        OTF2_EvtWriter_GetNumberOfEvents(writer, &events[rank]);
        OTF2_Archive_CloseEvtWriter(archive, writer);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    write_definitions(archive, shape->ranks, events, WORK + shape->functions, end);
    free(events);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
