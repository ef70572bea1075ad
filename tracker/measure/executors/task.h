// One task of a job: its work on the node, and what it leaves in the job's folder.
//
// INDEX.records has its runs. INDEX.report has what a record file never holds: warnings, the tails
// of logs, and whether the sweep was completed.
#pragma once

#include "tracker/measure/executors/cluster_job.h"

// Builds and times the task's commit, and probes the GPUs if the config asks. It opens no store.
bool task_work(ClusterJob *job, guint index, const SessionSetup *setup, GError **error);

typedef struct {
    GPtrArray *runs; // with their log tails
    Run *probe;      // of the node's GPUs, or NULL
    bool complete;
    char *trouble; // why it is not, if the task could say or a file is damaged; else NULL
    GKeyFile *report;
} TaskResult;

// Whether the task has completed its sweep, at the cost of one small file.
bool task_is_complete(const ClusterJob *job, guint index);

// What is there so far. The job's plan must have been loaded. Unless the sweep is complete and
// `trusted`, benchmarks with a failure are left out: what ended the task may have caused it.
TaskResult *task_result_read(const ClusterJob *job, guint index, bool trusted);
// Passes on the task's warnings and failures.
void task_result_tell(const TaskResult *result, Session *session);
void task_result_free(TaskResult *result);
