#include "runners/launch/watch_calls.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_PPC64LE
#else
#define OWN_ARCHITECTURE 0 // so every call counts as unseen
#endif

// The same on every architecture, and newer than some systems' headers.
enum {
    NUMBER_IO_URING_SETUP = 425,
    NUMBER_OPENAT2 = 437,
    NUMBER_FACCESSAT2 = 439,
    NUMBER_FCHMODAT2 = 452,
    FLAG_KEEP_SPECULATION = 4
};

// The first also stands for any call of another architecture.
static const WatchedCall calls[] = {
    {NUMBER_IO_URING_SETUP, CALL_UNSEEN, false},
    {SYS_openat, CALL_OPEN, true},
    {NUMBER_OPENAT2, CALL_OPEN_HOW, true},
    {SYS_execve, CALL_EXEC, false},
    {SYS_execveat, CALL_EXEC, true},
    {SYS_truncate, CALL_WRITE, false},
    {SYS_fchmodat, CALL_RETOUCH, true},
    {NUMBER_FCHMODAT2, CALL_RETOUCH, true},
    {SYS_utimensat, CALL_RETOUCH, true},
    {SYS_renameat2, CALL_MOVE, true},
    {SYS_linkat, CALL_MOVE, true},
    {SYS_unlinkat, CALL_REMOVE, true},
    {SYS_mkdirat, CALL_MAKE, true},
    {SYS_chdir, CALL_ENTER, false},
    {SYS_connect, CALL_CONNECT, false},
    {SYS_ptrace, CALL_SENSITIVE, false},
    {SYS_chroot, CALL_UNSEEN, false},
    {SYS_pivot_root, CALL_UNSEEN, false},
    {SYS_newfstatat, CALL_LOOK, true},
    {SYS_statx, CALL_LOOK, true},
    {SYS_faccessat, CALL_LOOK, true},
    {NUMBER_FACCESSAT2, CALL_LOOK, true},
    {SYS_readlinkat, CALL_LOOK, true},
#ifdef SYS_renameat
    {SYS_renameat, CALL_MOVE, true},
#endif
#ifdef SYS_open
    {SYS_open, CALL_OPEN, false},
    {SYS_creat, CALL_WRITE, false},
    {SYS_chmod, CALL_RETOUCH, false},
    {SYS_utime, CALL_RETOUCH, false},
    {SYS_utimes, CALL_RETOUCH, false},
    {SYS_rename, CALL_MOVE, false},
    {SYS_link, CALL_MOVE, false},
    {SYS_unlink, CALL_REMOVE, false},
    {SYS_rmdir, CALL_REMOVE, false},
    {SYS_mkdir, CALL_MAKE, false},
    {SYS_stat, CALL_LOOK, false},
    {SYS_lstat, CALL_LOOK, false},
    {SYS_access, CALL_LOOK, false},
    {SYS_readlink, CALL_LOOK, false},
#endif
};

enum {
    CALL_COUNT = sizeof calls / sizeof *calls
};

const WatchedCall *watch_calls_find(unsigned data) {
    return &calls[data < CALL_COUNT ? data : 0];
}

static struct sock_filter load(unsigned offset) {
    return (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset);
}

static struct sock_filter answer(unsigned action) {
    return (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
}

static bool install(const struct sock_fprog *program) {
    // Without the flag some kernels slow a filtered process down; the oldest do not know it.
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, FLAG_KEEP_SPECULATION, program) == 0 ||
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, program) == 0;
}

bool watch_calls_install(bool with_looks, bool with_guard) {
    struct sock_filter steps[2 * CALL_COUNT + 5] = {
        load(offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 1, 0),
        answer(SECCOMP_RET_TRACE),
        load(offsetof(struct seccomp_data, nr)),
    };
    struct sock_fprog program = {4, steps};
    for (unsigned i = 0; i < CALL_COUNT; i++) {
        bool is_for_guard = calls[i].kind == CALL_REMOVE || calls[i].kind == CALL_MAKE ||
                            calls[i].kind == CALL_ENTER;
        if (is_for_guard ? with_guard : with_looks || calls[i].kind != CALL_LOOK) {
            steps[program.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                                                                (unsigned)calls[i].number, 0, 1);
            steps[program.len++] = answer(SECCOMP_RET_TRACE | i);
        }
    }
    steps[program.len++] = answer(SECCOMP_RET_ALLOW);
    return install(&program) || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && install(&program));
}
