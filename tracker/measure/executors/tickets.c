#include "tracker/measure/executors/tickets.h"

#include "base/files/limited_file.h"
#include "runners/interrupt.h"

#include <math.h>
#include <string.h>

// The controller serves a whole cluster, so the longer the wait, the more rarely it is asked.
#define SHORTEST_PAUSE_S 0.25
#define LONGEST_PAUSE_S 30.0
#define PAUSE_SHARE 0.1
// NFS may hide a new file for this long (acdirmax).
#define FILE_DELAY_S 60.0
enum {
    MOST_OUTAGES = 5,
    NAP_US = 100000,
    LOG_LIMIT_MIB = 16,
    LOG_TAIL_LINES = 6
};

static void set_seen(Ticket *ticket, SlurmPhase phase, const char *state, const char *reason) {
    ticket->seen.phase = phase;
    record_set_text(&ticket->seen.state, state);
    record_set_text(&ticket->seen.reason, reason);
}

static void ticket_free(void *data) {
    Ticket *ticket = data;
    g_free(ticket->commit);
    g_clear_pointer(&ticket->stored, g_ptr_array_unref);
    g_free(ticket->seen.state);
    g_free(ticket->seen.reason);
    g_clear_pointer(&ticket->result, task_result_free);
    g_free(ticket);
}

GPtrArray *tickets_new(void) {
    return g_ptr_array_new_with_free_func(ticket_free);
}

Ticket *tickets_add(GPtrArray *tickets, const char *commit, bool is_head) {
    Ticket *ticket = g_new(Ticket, 1);
    *ticket = (Ticket){.commit = g_strdup(commit), .is_head = is_head};
    set_seen(ticket, SLURM_WAITING, "", "");
    g_ptr_array_add(tickets, ticket);
    return ticket;
}

static bool is_open(const Ticket *ticket) {
    return ticket->job != NULL && ticket->result == NULL;
}

static bool merge(Session *session, Ticket *ticket, GError **error) {
    if (!job_load_plan(ticket->job, error)) {
        return false;
    }
    // Out of memory, Slurm may end only the program, and leave the task to finish.
    bool trusted = ticket->seen.phase != SLURM_FAILED || *ticket->seen.state == '\0';
    TaskResult *result = task_result_read(ticket->job, ticket->index, trusted);
    Store *store = session->setup.store;
    if (!store_add_runs(store, result->runs, NULL, error) ||
        (result->probe != NULL &&
         !store_add_record(store, &(Record){.run = result->probe}, &(bool){false}, error))) {
        task_result_free(result);
        return false;
    }
    ticket->result = result;
    return true;
}

static bool is_over(Ticket *ticket) {
    if (ticket->seen.phase != SLURM_COMPLETED) {
        return ticket->seen.phase == SLURM_FAILED || ticket->seen.phase == SLURM_STUCK;
    }
    ticket->completed_s = ticket->completed_s > 0 ? ticket->completed_s : session_now_s();
    return task_is_complete(ticket->job, ticket->index) ||
           session_now_s() - ticket->completed_s > FILE_DELAY_S;
}

// Reads the queue for one job's open tickets, and cancels those that are stuck, or all.
static bool look_up(Session *session, const GPtrArray *own, bool cancel, GError **error) {
    const Job *job = ((const Ticket *)own->pdata[0])->job;
    g_autoptr(GHashTable) tasks = slurm_list_tasks(session->launcher, job->array, job->name, error);
    if (tasks == NULL) {
        return false;
    }
    g_autoptr(GArray) doomed = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < own->len; i++) {
        Ticket *ticket = own->pdata[i];
        const SlurmTask *task = slurm_find_task(tasks, ticket->index);
        set_seen(ticket, task ? task->phase : SLURM_FAILED, task ? task->state : "",
                 task ? task->reason : "");
        if (ticket->seen.phase == SLURM_STUCK || (cancel && ticket->seen.phase <= SLURM_RUNNING)) {
            g_array_append_val(doomed, ticket->index);
        }
    }
    if (doomed->len > 0 && !slurm_cancel(session->launcher, job->array, doomed, error)) {
        return false;
    }
    for (guint i = 0; cancel && i < own->len; i++) {
        Ticket *ticket = own->pdata[i];
        ticket->withdrawn = ticket->seen.phase <= SLURM_ENDING;
        if (ticket->withdrawn) {
            set_seen(ticket, SLURM_FAILED, "CANCELLED", "");
        }
    }
    return true;
}

// An array, for each job, of its open tickets.
static GPtrArray *open_by_job(const GPtrArray *tickets) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_job = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tickets->len; i++) {
        Ticket *ticket = tickets->pdata[i];
        if (!is_open(ticket)) {
            continue;
        }
        if (!g_hash_table_contains(by_job, ticket->job)) {
            g_ptr_array_add(groups, g_ptr_array_new());
            g_hash_table_insert(by_job, ticket->job, groups->pdata[groups->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(by_job, ticket->job), ticket);
    }
    return groups;
}

// Merges what is over. Where Slurm does not answer it sets `*outage`, and goes by the files alone.
static bool poll_once(Session *session, const GPtrArray *tickets, bool cancel, GError **outage,
                      GError **error) {
    g_autoptr(GPtrArray) groups = open_by_job(tickets);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *own = groups->pdata[i];
        bool answered = *outage == NULL && look_up(session, own, cancel, outage);
        for (guint j = 0; j < own->len; j++) {
            Ticket *ticket = own->pdata[j];
            bool over = answered ? is_over(ticket) : task_is_complete(ticket->job, ticket->index);
            if (over && !merge(session, ticket, error)) {
                return false;
            }
        }
    }
    return true;
}

static char *describe_loss(const Ticket *ticket) {
    const SlurmTask *seen = &ticket->seen;
    g_autofree char *name = slurm_task_name(ticket->job->array, ticket->index);
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "%.8s: Slurm task %s ", ticket->commit, name);
    if (seen->phase == SLURM_STUCK) {
        g_string_append_printf(text,
                               "could never start (%s), so it was cancelled; check the config's "
                               "'slurm' options against the partition's limits",
                               seen->reason);
    } else if (*seen->state == '\0') {
        g_string_append(text, "is gone from the queue, and did not finish");
    } else {
        g_string_append_printf(text, *seen->reason ? "ended as %s (%s)" : "ended as %s%s",
                               seen->state, seen->reason);
    }
    if (ticket->result->trouble != NULL) {
        g_string_append_printf(text, ": %s", ticket->result->trouble);
    }
    return g_string_free(text, FALSE);
}

// It holds Slurm's own last words, which outlast the queue's memory. NULL if there is no log.
static char *read_log_tail(const char *path) {
    g_autoptr(GString) log = limited_file_read(path, LOG_LIMIT_MIB, NULL);
    if (log == NULL) {
        return NULL;
    }
    const char *start = log->str + log->len;
    for (int lines = 0; start > log->str; start--) {
        if (start[-1] == '\n' && lines++ == LOG_TAIL_LINES) {
            break;
        }
    }
    return g_strchomp(g_utf8_make_valid(start, -1));
}

static void tell_loss(Session *session, const Ticket *ticket, const char *log_path) {
    g_autofree char *loss = describe_loss(ticket);
    g_autofree char *tail = read_log_tail(log_path);
    const char *hint = "";
    if (tail == NULL && strcmp(ticket->seen.state, "FAILED") == 0) {
        hint = "; it wrote no log, so check that the nodes share this repository";
    } else if (tail == NULL && *ticket->seen.state == '\0') {
        hint = "; it wrote no log, as when a task is cancelled before it starts";
    }
    g_autofree char *sentence = g_strconcat(loss, hint, NULL);
    bool adds_news = tail != NULL && ticket->result->trouble == NULL;
    session_report_failure(session, sentence, adds_news ? tail : "", tail ? log_path : NULL);
}

bool tickets_release_lost(Session *session, GPtrArray *tickets, GError **error) {
    g_autoptr(GError) outage = NULL;
    if (!poll_once(session, tickets, false, &outage, error)) {
        return false;
    }
    for (guint i = 0; i < tickets->len; i++) {
        Ticket *ticket = tickets->pdata[i];
        if (ticket->result != NULL && !ticket->result->complete) {
            g_autofree char *loss = describe_loss(ticket);
            session_warn(session, "%s; it is submitted again", loss);
            job_mark_collected(ticket->job, ticket->index);
            g_clear_pointer(&ticket->result, task_result_free);
            set_seen(ticket, SLURM_WAITING, "", "");
            ticket->completed_s = 0;
            ticket->job = NULL;
        }
    }
    return true;
}

typedef struct {
    Session *session;
    const RemotePlan *plan;
    const Execution *execution;
    bool is_head; // of the ticket being told
} Teller;

static void relay_timing(const Timing *timing, void *data) {
    const Teller *teller = data;
    teller->execution->finished(timing, teller->is_head, teller->execution->data);
}

static TaskFate fate_of(const Ticket *ticket) {
    if (ticket->result == NULL) {
        return TASK_QUEUED;
    }
    return ticket->result->complete ? TASK_DONE : ticket->withdrawn ? TASK_WITHDRAWN : TASK_LOST;
}

static void tell_task(Teller *teller, const Ticket *ticket) {
    g_autofree char *name = slurm_task_name(ticket->job->array, ticket->index);
    g_autofree char *log_path = job_task_path(ticket->job, ticket->index, ".log");
    TaskNews news = {ticket->commit,      name,    fate_of(ticket), ticket->seen.state,
                     ticket->seen.reason, log_path};
    if (ticket->result != NULL) {
        task_result_tell(ticket->result, teller->session);
        remote_plan_each_timing(ticket->job->plan, ticket->result->runs, false, relay_timing,
                                teller);
        job_mark_collected(ticket->job, ticket->index);
    }
    if (news.fate == TASK_LOST) {
        tell_loss(teller->session, ticket, log_path);
    }
    teller->execution->task(&news, teller->execution->data);
}

// Up to the first open ticket, or with `leaving` all.
static void tell_in_order(Teller *teller, const GPtrArray *tickets, bool leaving) {
    for (guint i = 0; i < tickets->len && (leaving || !is_open(tickets->pdata[i])); i++) {
        Ticket *ticket = tickets->pdata[i];
        teller->is_head = ticket->is_head;
        if (!ticket->told && ticket->stored != NULL) {
            remote_plan_each_timing(teller->plan, ticket->stored, true, relay_timing, teller);
        } else if (!ticket->told && ticket->job != NULL) {
            tell_task(teller, ticket);
        }
        ticket->told = true;
    }
}

// Returns how many tickets are open.
static guint show_progress(Session *session, const GPtrArray *tickets) {
    guint over = 0;
    guint running = 0;
    guint waiting = 0;
    const char *reason = "";
    for (guint i = 0; i < tickets->len; i++) {
        const Ticket *ticket = tickets->pdata[i];
        bool waits = is_open(ticket) && ticket->seen.phase == SLURM_WAITING;
        over += ticket->result != NULL;
        running += is_open(ticket) && !waits;
        waiting += waits;
        reason = waits && *reason == '\0' ? ticket->seen.reason : reason;
    }
    guint total = over + running + waiting;
    g_autofree char *activity =
        g_strdup_printf("Slurm: %u of %u ended, %u running, %u pending%s%s%s", over, total, running,
                        waiting, *reason ? " (" : "", reason, *reason ? ")" : "");
    // Nobody knows how long a queue will take.
    Progress progress = {activity, (double)over / MAX(total, 1), NAN};
    if (over < total) {
        session->setup.observer.progress(session->setup.observer.data, &progress);
    }
    return total - over;
}

static bool pause_for(Session *session, const GPtrArray *tickets, double seconds, GError **error) {
    double until_s = session_now_s() + CLAMP(seconds, SHORTEST_PAUSE_S, LONGEST_PAUSE_S);
    while (session_now_s() < until_s && interrupt_check(NULL)) {
        g_usleep(NAP_US);
        show_progress(session, tickets);
    }
    return interrupt_check(error);
}

static bool wait_for_all(Teller *teller, const GPtrArray *tickets, GError **error) {
    Session *session = teller->session;
    const Execution *execution = teller->execution;
    double started_s = session_now_s();
    for (int outages = 0;;) {
        g_autoptr(GError) outage = NULL;
        if (!poll_once(session, tickets, execution->cancel, &outage, error)) {
            return false;
        }
        tell_in_order(teller, tickets, false);
        if (show_progress(session, tickets) == 0 || (execution->detach && outage == NULL)) {
            return true;
        }
        outages = outage ? outages + 1 : 0;
        if (outages == MOST_OUTAGES || (outage && (execution->detach || execution->cancel))) {
            g_propagate_error(error, g_steal_pointer(&outage));
            return false;
        }
        if (!pause_for(session, tickets, (session_now_s() - started_s) * PAUSE_SHARE, error)) {
            return false;
        }
    }
}

bool tickets_follow(Session *session, GPtrArray *tickets, const RemotePlan *plan,
                    const Execution *execution, GError **error) {
    // The session's own ticks would draw over the count of tasks.
    launcher_set_ticker(session->launcher, NULL, NULL);
    Teller teller = {.session = session, .plan = plan, .execution = execution};
    bool ended = wait_for_all(&teller, tickets, error);
    tell_in_order(&teller, tickets, true);
    return ended;
}
