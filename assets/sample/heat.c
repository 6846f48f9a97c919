/* Writes the sample trace: a simulated run of a heat solver on eight ranks, in two nodes.
 *
 *   cc heat.c -o heat $(otf2-config --cflags --ldflags --libs) && ./heat OUTPUT_FOLDER [even]
 *
 * Rank 0 reads the mesh and broadcasts it. Each of 12 steps exchanges halos along a line, relaxes
 * the grid, and reduces the residual. Every sixth step ends with a checkpoint that rank 0 gathers
 * and writes. Rank 5 has the refined part of the mesh: its interior takes 1.6 times as long.
 * With `even`, all ranks share that work.
 *
 * So there are 12 x 14 messages of 64 KiB, 12 allreduces, 2 gathers, 1 broadcast and 1 barrier.
 * Times are simulated: each rank has a clock, and a call ends when what it waits for has happened.
 */
#include <otf2/otf2.h>
#include <stdio.h>

enum { RANKS = 8, STEPS = 12, SLOW_RANK = 5, HALO_BYTES = 65536, US = 1000, NONE = -1 };
enum { MAIN, SETUP, READ, PARTITION, STEP, EXCHANGE, PACK, RELAX, INTERIOR, BOUNDARY, RESIDUAL,
       CHECKPOINT, WRITE, INIT, FINALIZE, IRECV, ISEND, WAITALL, BCAST, ALLREDUCE, GATHER, BARRIER,
       REGIONS };
static const char *NAMES[] = {
    "main", "setup", "read_mesh", "partition", "time_step", "exchange_halo", "pack", "relax",
    "sweep_interior", "sweep_boundary", "residual", "checkpoint", "write_grid", "MPI_Init",
    "MPI_Finalize", "MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Bcast", "MPI_Allreduce",
    "MPI_Gather", "MPI_Barrier"};

static OTF2_EvtWriter *writer[RANKS];
static uint64_t now[RANKS];
static int is_even;

#define EACH_RANK for (int r = 0; r < RANKS; r++)
#define EACH_PEER for (int peer = r - 1; peer <= r + 1; peer += 2) if (peer >= 0 && peer < RANKS)

/* `ns`, give or take 8%. */
static uint64_t about(uint64_t ns) {
    static uint64_t state = 7;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return ns * (920 + (state >> 33) % 161) / 1000;
}

static void wait_until(int r, uint64_t time) { now[r] = time > now[r] ? time : now[r]; }
static void enter(int r, int region) { OTF2_EvtWriter_Enter(writer[r], NULL, now[r] += about(US), region); }
static void leave(int r, int region) { OTF2_EvtWriter_Leave(writer[r], NULL, now[r] += about(US), region); }

static void work(int r, int region, uint64_t ns) {
    enter(r, region);
    now[r] += about(ns);
    leave(r, region);
}

static void collective(int region, OTF2_CollectiveOp op, int root, uint64_t bytes, uint64_t ns) {
    uint64_t latest = 0;
    EACH_RANK {
        enter(r, region);
        OTF2_EvtWriter_MpiCollectiveBegin(writer[r], NULL, now[r]);
        latest = now[r] > latest ? now[r] : latest;
    }
    EACH_RANK {
        int only_sends = op == OTF2_COLLECTIVE_OP_GATHER && r != root;
        int sends = op != OTF2_COLLECTIVE_OP_BCAST || r == root;
        wait_until(r, latest + about(only_sends ? ns * r / RANKS : ns));
        OTF2_EvtWriter_MpiCollectiveEnd(writer[r], NULL, now[r], op, 0, root, sends * bytes, !only_sends * bytes);
        leave(r, region);
    }
}

static void exchange_halo(int step) {
    uint64_t sent[RANKS][RANKS];
    EACH_RANK {
        enter(r, EXCHANGE);
        EACH_PEER {
            enter(r, IRECV);
            OTF2_EvtWriter_MpiIrecvRequest(writer[r], NULL, now[r] += about(12 * US), peer);
            leave(r, IRECV);
        }
        EACH_PEER {
            work(r, PACK, 260 * US);
            enter(r, ISEND);
            OTF2_EvtWriter_MpiIsend(writer[r], NULL, now[r], peer, 0, step, HALO_BYTES, RANKS + peer);
            sent[r][peer] = now[r] += about(40 * US);
            leave(r, ISEND);
        }
    }
    EACH_RANK {
        enter(r, WAITALL);
        EACH_PEER {
            wait_until(r, sent[peer][r] + about(peer / 4 == r / 4 ? 380 * US : 760 * US));
            OTF2_EvtWriter_MpiIrecv(writer[r], NULL, now[r] += US, peer, 0, step, HALO_BYTES, peer);
            OTF2_EvtWriter_MpiIsendComplete(writer[r], NULL, now[r] += US, RANKS + peer);
        }
        leave(r, WAITALL);
        leave(r, EXCHANGE);
    }
}

static void run(void) {
    EACH_RANK {
        enter(r, MAIN);
        work(r, INIT, 3000 * US);
        enter(r, SETUP);
    }
    work(0, READ, 5000 * US);
    collective(BCAST, OTF2_COLLECTIVE_OP_BCAST, 0, 8 << 20, 900 * US);
    EACH_RANK {
        work(r, PARTITION, 7000 * US);
        leave(r, SETUP);
    }
    for (int step = 0; step < STEPS; step++) {
        EACH_RANK {
            enter(r, STEP);
            enter(r, RELAX);
            work(r, INTERIOR, (is_even ? 5375 : r == SLOW_RANK ? 8000 : 5000) * US);
            work(r, BOUNDARY, 1100 * US);
            leave(r, RELAX);
        }
        exchange_halo(step);
        EACH_RANK work(r, RESIDUAL, 900 * US);
        collective(ALLREDUCE, OTF2_COLLECTIVE_OP_ALLREDUCE, NONE, 8, 120 * US);
        EACH_RANK leave(r, STEP);
        if (step % 6 == 5) {
            EACH_RANK enter(r, CHECKPOINT);
            collective(GATHER, OTF2_COLLECTIVE_OP_GATHER, 0, 1 << 20, 1500 * US);
            work(0, WRITE, 4200 * US);
            EACH_RANK leave(r, CHECKPOINT);
        }
    }
    collective(BARRIER, OTF2_COLLECTIVE_OP_BARRIER, NONE, 0, 60 * US);
    EACH_RANK {
        work(r, FINALIZE, 1200 * US);
        leave(r, MAIN);
    }
}

static OTF2_StringRef string(OTF2_GlobalDefWriter *w, const char *format, int number) {
    static OTF2_StringRef next;
    char text[64];
    snprintf(text, sizeof text, format, number);
    OTF2_GlobalDefWriter_WriteString(w, next, text);
    return next++;
}

static void define(OTF2_GlobalDefWriter *w, const uint64_t *events) {
    uint64_t end = 0, members[RANKS];
    EACH_RANK end = now[r] > end ? now[r] : end;
    OTF2_GlobalDefWriter_WriteClockProperties(w, 1000000000, 0, end, OTF2_UNDEFINED_TIMESTAMP);
    OTF2_StringRef empty = string(w, "", 0), node = string(w, "node", 0), thread = string(w, "Master thread", 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(w, 0, string(w, "Sample cluster", 0), empty, NONE);
    for (int n = 0; n < 2; n++) OTF2_GlobalDefWriter_WriteSystemTreeNode(w, n + 1, string(w, "node%d", n), node, 0);
    EACH_RANK {
        members[r] = r;
        OTF2_GlobalDefWriter_WriteLocationGroup(w, r, string(w, "MPI Rank %d", r), OTF2_LOCATION_GROUP_TYPE_PROCESS, 1 + r / 4, NONE);
        OTF2_GlobalDefWriter_WriteLocation(w, r, thread, OTF2_LOCATION_TYPE_CPU_THREAD, events[r], r);
    }
    for (int region = 0; region < REGIONS; region++) {
        OTF2_StringRef name = string(w, NAMES[region], 0);
        OTF2_RegionRole role = region == READ || region == WRITE ? OTF2_REGION_ROLE_FILE_IO : OTF2_REGION_ROLE_FUNCTION;
        OTF2_Paradigm paradigm = region >= INIT ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER;
        OTF2_GlobalDefWriter_WriteRegion(w, region, name, name, empty, role, paradigm, 0, empty, 0, 0);
    }
    OTF2_GlobalDefWriter_WriteGroup(w, 0, empty, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, RANKS, members);
    OTF2_GlobalDefWriter_WriteGroup(w, 1, empty, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, RANKS, members);
    OTF2_GlobalDefWriter_WriteComm(w, 0, string(w, "MPI_COMM_WORLD", 0), 1, OTF2_UNDEFINED_COMM, 0);
}

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller, bool final) {
    return OTF2_FLUSH;
}

int main(int argc, char **argv) {
    if (argc < 2) return fputs("usage: heat OUTPUT_FOLDER [even]\n", stderr), 2;
    is_even = argc > 2;
    OTF2_Archive *archive = OTF2_Archive_Open(argv[1], "heat", OTF2_FILEMODE_WRITE, 1 << 20, 4 << 20,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_FlushCallbacks callbacks = {flush, NULL};
    OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
    if (OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS) return 1;
    OTF2_Archive_SetCreator(archive, "ranklane's simulated heat solver");
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    EACH_RANK writer[r] = OTF2_Archive_GetEvtWriter(archive, r);
    run();
    uint64_t events[RANKS];
    EACH_RANK {
        OTF2_EvtWriter_GetNumberOfEvents(writer[r], &events[r]);
        OTF2_Archive_CloseEvtWriter(archive, writer[r]);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, r));
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    define(OTF2_Archive_GetGlobalDefWriter(archive), events);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
