// A loop of the source may have several versions in machine code: a vector one with its remainder,
// a scalar one for arrays that overlap, and a copy wherever it is inlined. Versions are matched
// across the sides by the lines that they share, which holds when loops are interchanged.
#include "tracker/measure/explain/find_changes.h"
#include "tracker/measure/explain/time_table.h"
#include "tracker/measure/explain/wording.h"

// Of a side's time.
#define HOT_SHARE 0.01
// Of the lines of two versions.
#define LEAST_SHARED 0.2

typedef struct {
    int side;
    const MachineCode *code;
    const Loop *loop;
    const SourceLine *line; // may be NULL
    Place place;
    GHashTable *lines; // the set of the keys of its instructions' lines
    double *weights;   // of each pair
    double total;
    GHashTable *samples; // from an Instruction to its weight
    bool is_taken;
} Version;

static void version_free(gpointer data) {
    Version *version = data;
    g_hash_table_unref(version->lines);
    g_hash_table_unref(version->samples);
    g_free(version->weights);
    g_free(version);
}

static const Instruction *member(const MachineCode *code, const Loop *loop, guint position) {
    return &g_array_index(code->instructions, Instruction,
                          g_array_index(loop->members, guint, position));
}

// That of its own branches which is least deeply inlined, and then the first in the source.
static const SourceLine *line_of_loop(const MachineCode *code, const Loop *loop) {
    int own = g_array_index(code->instructions, Instruction, loop->header).loop;
    const SourceLine *best = NULL;
    guint best_rank = G_MAXUINT;
    for (guint i = 0; i < loop->members->len; i++) {
        const Instruction *instruction = member(code, loop, i);
        const SourceLine *line = instruction_line(instruction);
        bool steers = instruction->kind == INSTRUCTION_BRANCH && instruction->loop == own;
        guint rank = instruction->lines->len + (steers ? 0 : G_MAXUINT / 2);
        if (line != NULL &&
            (best == NULL || rank < best_rank || (rank == best_rank && line->line < best->line))) {
            best = line;
            best_rank = rank;
        }
    }
    return best;
}

static Version *version_new(const ProfiledCase *profiled_case, int side, const MachineCode *code,
                            const Loop *loop) {
    Version version = {.side = side,
                       .code = code,
                       .loop = loop,
                       .line = line_of_loop(code, loop),
                       .lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .weights = g_new0(double, profiled_case->profiles[side]->len),
                       .samples = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    version.place = version.line ? hot_code_place(profiled_case->hot, side, version.line)
                                 : (Place){.function = code_changes_keep(
                                               &profiled_case->explained->code, code->function)};
    g_hash_table_add(version.lines, place_key(&version.place));
    for (guint i = 0; i < loop->members->len; i++) {
        const Instruction *instruction = member(code, loop, i);
        bool is_own = &g_array_index(code->loops, Loop, instruction->loop) == loop;
        for (guint j = 0; is_own && j < instruction->lines->len; j++) {
            const SourceLine *line = &g_array_index(instruction->lines, SourceLine, j);
            Place place = hot_code_place(profiled_case->hot, side, line);
            g_hash_table_add(version.lines, place_key(&place));
            // The calls that led to the loop's function are no part of it.
            if (version.line != NULL && g_str_equal(line->function, version.line->function)) {
                break;
            }
        }
    }
    return g_memdup2(&version, sizeof version);
}

static void add_versions(const ProfiledCase *profiled_case, int side, GPtrArray *versions) {
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (SampleWalk walk = {profiled_case, .side = side}; sample_walk_next(&walk);) {
        Spot spot = hot_code_own_spot(profiled_case->hot, side, walk.sample->frame);
        if (spot.instruction == NULL || spot.instruction->loop < 0) {
            continue;
        }
        const Loop *loop = &g_array_index(spot.code->loops, Loop, spot.instruction->loop);
        Version *version = g_hash_table_lookup(known, loop);
        if (version == NULL) {
            version = version_new(profiled_case, side, spot.code, loop);
            g_hash_table_insert(known, (gpointer)loop, version);
            g_ptr_array_add(versions, version);
        }
        if (!g_hash_table_contains(version->samples, spot.instruction)) {
            g_hash_table_insert(version->samples, (gpointer)spot.instruction, g_new0(double, 1));
        }
        *(double *)g_hash_table_lookup(version->samples, spot.instruction) += walk.sample->weight;
        version->weights[walk.pair] += walk.sample->weight;
        version->total += walk.sample->weight;
    }
}

static int hottest_first(gconstpointer left, gconstpointer right) {
    double gap = (*(Version *const *)right)->total - (*(Version *const *)left)->total;
    return (gap > 0) - (gap < 0);
}

static double shared_lines(const Version *one, const Version *other) {
    GHashTableIter each;
    guint shared = 0;
    g_hash_table_iter_init(&each, one->lines);
    for (gpointer key; g_hash_table_iter_next(&each, &key, NULL);) {
        shared += g_hash_table_contains(other->lines, key);
    }
    return (double)shared /
           (g_hash_table_size(one->lines) + g_hash_table_size(other->lines) - shared);
}

// Of versions that are much alike, it is the one that ran longest.
static Version *counterpart_of(const GPtrArray *versions, const Version *version) {
    Version *best = NULL;
    double best_score = 0;
    for (guint i = 0; i < versions->len; i++) {
        Version *other = versions->pdata[i];
        double shared =
            other->is_taken || other->side == version->side ? 0 : shared_lines(version, other);
        double score = shared * shared * shared * other->total;
        if (shared >= LEAST_SHARED && score > best_score) {
            best = other;
            best_score = score;
        }
    }
    return best;
}

// Takes a version and the others of its line, and adds their times under `key`.
static void take_versions(const ProfiledCase *profiled_case, const GPtrArray *versions,
                          const Version *chosen, TimeTable *table, const char *key) {
    for (guint i = 0; chosen != NULL && i < versions->len; i++) {
        Version *version = versions->pdata[i];
        if (version->is_taken || version->side != chosen->side ||
            version->place.function != chosen->place.function ||
            version->place.lines[chosen->side] != chosen->place.lines[chosen->side]) {
            continue;
        }
        version->is_taken = true;
        for (guint pair = 0; pair < profiled_case->profiles[HEAD]->len; pair++) {
            time_table_add(table, key, version->side, pair, version->weights[pair]);
        }
    }
}

static GArray *listing_of(CodeChanges *changes, const Version *version, guint *hash) {
    GArray *listing = g_array_new(FALSE, FALSE, sizeof(ListedInstruction));
    for (guint i = 0; version != NULL && i < version->loop->members->len; i++) {
        const Instruction *instruction = member(version->code, version->loop, i);
        const SourceLine *line = instruction_line(instruction);
        const double *weight = g_hash_table_lookup(version->samples, instruction);
        ListedInstruction listed = {instruction->address,
                                    code_changes_keep(changes, instruction->text),
                                    line ? line->line : 0, weight ? *weight / version->total : 0};
        g_array_append_val(listing, listed);
        *hash = instruction_hash(instruction, *hash);
    }
    return listing;
}

// gcc may place a remark at the first statement of the body.
static const Remark *remark_on(const Version *version, RemarkKind kind) {
    const GPtrArray *remarks = version->code->remarks;
    const SourceLine *line = version->line;
    const Remark *remark = line ? remarks_find(remarks, kind, line->file, line->line, NULL) : NULL;
    for (guint i = 0; remark == NULL && i < version->loop->members->len; i++) {
        const GArray *lines = member(version->code, version->loop, i)->lines;
        for (guint j = 0; remark == NULL && line != NULL && j < lines->len; j++) {
            const SourceLine *inner = &g_array_index(lines, SourceLine, j);
            remark = remarks_find(remarks, kind, inner->file, inner->line, NULL);
            j = g_str_equal(inner->function, line->function) ? lines->len : j;
        }
    }
    return remark;
}

static bool has_vector_version(const Version *version) {
    bool has = false;
    for (guint i = 0; version->line != NULL && i < version->code->loops->len; i++) {
        const Loop *loop = &g_array_index(version->code->loops, Loop, i);
        const SourceLine *line = line_of_loop(version->code, loop);
        has |= mix_is_vectorised(&loop->mix) && line != NULL && line->line == version->line->line &&
               g_str_equal(line->file, version->line->file);
    }
    return has;
}

static const char *why_scalar(const Version *version) {
    if (has_vector_version(version) && remark_on(version, REMARK_VECTORISED) != NULL) {
        return remark_on(version, REMARK_VERSIONED) ? "its vector version is guarded against "
                                                      "possible aliasing, and the scalar one runs"
                                                    : "its vector version does not run, as a "
                                                      "run-time check finds aliasing arrays or "
                                                      "too few iterations";
    }
    const Remark *remark = remark_on(version, REMARK_NOT_VECTORISED);
    return remark ? remark->reason : NULL;
}

static void add_decision(const ProfiledCase *profiled_case, const LoopChange *loop,
                         Version *const versions[SIDE_COUNT]) {
    CodeChanges *changes = &profiled_case->explained->code;
    int widths[SIDE_COUNT];
    g_auto(GStrv) states = g_new0(char *, SIDE_COUNT + 1);
    for (int side = 0; side < SIDE_COUNT; side++) {
        widths[side] = mix_is_vectorised(&loop->mixes[side]) ? loop->mixes[side].vector_bytes : 0;
        states[side] = widths[side] > 0
                           ? g_strdup_printf("vectorised with %d-byte vectors", widths[side])
                           : g_strdup(side == BASE ? "not vectorised" : "not");
    }
    int worse = widths[HEAD] < widths[BASE] ? HEAD : BASE;
    // A loop near the share that counts as vectorised may cross it with one instruction more.
    bool is_borderline =
        widths[worse] == 0 && 2 * loop->mixes[worse].vector > loop->mixes[!worse].vector;
    // So may one that saves its registers around the call of a vector function.
    is_borderline |= widths[worse] == 0 && loop->mixes[worse].vector > 0 &&
                     remark_on(versions[worse], REMARK_VECTORISED) != NULL &&
                     !has_vector_version(versions[worse]);
    if (widths[BASE] == widths[HEAD] || is_borderline) {
        return;
    }
    const char *reason = widths[worse] == 0 ? why_scalar(versions[worse]) : NULL;
    g_autofree char *contrast =
        wording_contrast(profiled_case, states[BASE], states[HEAD], reason, worse);
    g_autofree char *text = g_strdup_printf("the loop in %s %s", loop->at.place.function, contrast);
    Decision decision = {loop->at,
                         CAUSE_VECTORISATION,
                         code_changes_keep(changes, text),
                         code_changes_keep(changes, reason),
                         NULL,
                         worse};
    g_array_append_val(changes->decisions, decision);
}

static void add_loop(const ProfiledCase *profiled_case, Version *const versions[SIDE_COUNT],
                     TimeChange time) {
    CodeChanges *changes = &profiled_case->explained->code;
    LoopChange loop = {.at = {time, versions[versions[HEAD] ? HEAD : BASE]->place}};
    guint hashes[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        loop.mixes[side] = versions[side] ? versions[side]->loop->mix : (InstructionMix){0};
        loop.listings[side] = listing_of(changes, versions[side], &hashes[side]);
    }
    loop.is_same_code = hashes[BASE] == hashes[HEAD];
    if (versions[BASE] != NULL && versions[HEAD] != NULL) {
        loop.at.place.lines[BASE] = versions[BASE]->place.lines[BASE];
        add_decision(profiled_case, &loop, versions);
    }
    g_array_append_val(changes->loops, loop);
}

void loop_changes_find(const ProfiledCase *profiled_case) {
    g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func(version_free);
    add_versions(profiled_case, BASE, versions);
    add_versions(profiled_case, HEAD, versions);
    g_ptr_array_sort(versions, hottest_first);
    g_autoptr(TimeTable) table = time_table_new(profiled_case);
    g_autoptr(GPtrArray) matches = g_ptr_array_new(); // the base's version and the head's, in turn
    double least =
        HOT_SHARE * profiled_case->profiles[HEAD]->len *
        MIN(profiled_case_weight(profiled_case, BASE), profiled_case_weight(profiled_case, HEAD));
    for (guint i = 0; i < versions->len; i++) {
        Version *version = versions->pdata[i];
        if (version->is_taken || version->total < least) {
            continue;
        }
        Version *other = counterpart_of(versions, version);
        g_autofree char *key = g_strdup_printf("%u", matches->len);
        take_versions(profiled_case, versions, version, table, key);
        take_versions(profiled_case, versions, other, table, key);
        g_ptr_array_add(matches, version->side == BASE ? version : other);
        g_ptr_array_add(matches, version->side == BASE ? other : version);
    }
    for (guint i = 0; i < matches->len; i += SIDE_COUNT) {
        g_autofree char *key = g_strdup_printf("%u", i);
        add_loop(profiled_case, (Version *const *)&matches->pdata[i],
                 time_table_change(table, key));
    }
    code_changes_sort(profiled_case->explained->code.loops);
}
