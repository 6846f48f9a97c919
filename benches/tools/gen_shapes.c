/* Writes large OTF2 traces of shapes that are hard for an index, with the reference library.
 *
 *   gen_shapes DIR SHAPE EVENTS
 *
 *   bursty     16 processes; bursts of up to 40,000 calls of about 100 ns, between silences of up to 1 s
 *   recursive  4 processes; descents to a depth of up to 5,000, through 8 functions
 *   single     one process with one lane, nested up to 6 deep
 */
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REGIONS = 64, NONE = -1 };

static OTF2_EvtWriter *writer;
static uint64_t now, written;

static uint64_t below(uint64_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

static void enter(uint32_t region) { OTF2_EvtWriter_Enter(writer, NULL, now += 10 + below(80), region), written++; }
static void leave(uint32_t region) { OTF2_EvtWriter_Leave(writer, NULL, now += 10 + below(180), region), written++; }

static void bursty(void) {
    enter(1);
    for (uint64_t calls = 1 + below(40000); calls > 0; calls--) {
        uint32_t region = 3 + below(20);
        enter(region);
        leave(region);
    }
    leave(1);
    enter(2);
    now += 1000ull << below(21);
    leave(2);
}

static void descend(uint64_t levels) {
    uint32_t region = 1 + below(8);
    enter(region);
    if (levels > 0) descend(levels - 1);
    leave(region);
}

static void recursive(void) { descend(below(5000)); }

static void branch(uint32_t depth) {
    uint32_t region = 1 + depth * 10 + below(10);
    enter(region);
    for (uint64_t children = depth < 4 ? below(6) : 0; children > 0; children--) branch(depth + 1);
    leave(region);
}

static void single(void) { branch(0); }

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller, bool final) {
    return OTF2_FLUSH;
}

int main(int argc, char **argv) {
    static const struct { const char *name; uint32_t lanes; void (*piece)(void); } shapes[] = {
        {"bursty", 16, bursty}, {"recursive", 4, recursive}, {"single", 1, single}};
    int shape = 0;
    while (argc == 4 && shape < 3 && strcmp(argv[2], shapes[shape].name)) shape++;
    if (argc != 4 || shape == 3) return fputs("usage: gen_shapes DIR bursty|recursive|single EVENTS\n", stderr), 2;
    uint32_t lanes = shapes[shape].lanes;

    OTF2_Archive *archive = OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, 1 << 20, 4 << 20,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_FlushCallbacks callbacks = {flush, NULL};
    OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
    if (OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS) return 1;
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    uint64_t events[16], end = 0;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        writer = OTF2_Archive_GetEvtWriter(archive, lane);
        now = written = 0;
        enter(0);
        while (written < atof(argv[3]) / lanes) shapes[shape].piece();
        leave(0);
        events[lane] = written;
        end = now > end ? now : end;
        OTF2_Archive_CloseEvtWriter(archive, writer);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, lane));
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);

    OTF2_GlobalDefWriter *w = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(w, 1000000000, 0, end, OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteString(w, REGIONS, "");
    OTF2_GlobalDefWriter_WriteString(w, REGIONS + 1, argv[2]);
    for (uint32_t region = 0; region < REGIONS; region++) {
        char name[32];
        snprintf(name, sizeof name, region ? "function_%02u" : "main", region);
        OTF2_GlobalDefWriter_WriteString(w, region, name);
        OTF2_GlobalDefWriter_WriteRegion(w, region, region, region, REGIONS, OTF2_REGION_ROLE_FUNCTION,
                                         OTF2_PARADIGM_COMPILER, OTF2_REGION_FLAG_NONE, REGIONS, 0, 0);
    }
    OTF2_GlobalDefWriter_WriteSystemTreeNode(w, 0, REGIONS + 1, REGIONS, NONE);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(w, lane, REGIONS, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, NONE);
        OTF2_GlobalDefWriter_WriteLocation(w, lane, REGIONS, OTF2_LOCATION_TYPE_CPU_THREAD, events[lane], lane);
    }
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
