// Reading git's objects, which is all that has two back ends.
#include "variants/git/repo_private.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, git_odb_object_free)

static GitObject *object_new(const char *id, const char *type, GBytes *content) {
    GitObject *object = g_new(GitObject, 1);
    *object = (GitObject){g_strdup(id), g_strdup(type), content};
    return object;
}

void repo_object_free(GitObject *object) {
    g_free(object->id);
    g_free(object->type);
    g_bytes_unref(object->content);
    g_free(object);
}

static GitObject *read_with_library(git_repository *library, const char *name) {
    git_oid id;
    if (strlen(name) != GIT_OID_HEXSZ || git_oid_fromstr(&id, name) != 0) {
        g_autoptr(git_object) named = NULL;
        if (git_revparse_single(&named, library, name) != 0) {
            return NULL;
        }
        id = *git_object_id(named);
    }
    g_autoptr(git_odb) objects = NULL;
    g_autoptr(git_odb_object) raw = NULL;
    if (git_repository_odb(&objects, library) != 0 || git_odb_read(&raw, objects, &id) != 0) {
        return NULL;
    }
    return object_new(git_oid_tostr_s(&id), git_object_type2string(git_odb_object_type(raw)),
                      g_bytes_new(git_odb_object_data(raw), git_odb_object_size(raw)));
}

// One process serves all questions, since starting git for each commit of a walk would take
// seconds.
static bool start_cat_file(Repo *repo) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    g_auto(GStrv) argv = repo_git_command(GIT_ARGUMENTS("cat-file", "--batch"));
    g_auto(GStrv) env = repo_git_environment(repo, NULL);
    CatFile *cat_file = &repo->cat_file;
    bool started = g_spawn_async_with_fds(repo->top, argv, env,
                                          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                              G_SPAWN_STDERR_TO_DEV_NULL,
                                          NULL, NULL, &cat_file->pid, ends[1], ends[1], -1, NULL);
    close(ends[1]);
    cat_file->socket = ends[0];
    cat_file->answers = fdopen(ends[0], "r");
    return started && cat_file->answers != NULL;
}

void cat_file_end(CatFile *cat_file) {
    g_clear_pointer(&cat_file->answers, fclose);
    if (cat_file->pid > 0) {
        waitpid(cat_file->pid, NULL, 0);
    }
    *cat_file = (CatFile){0};
}

// The answer is "ID TYPE SIZE", the content and a line end; or one line that says why not.
static GitObject *read_with_program(Repo *repo, const char *name) {
    CatFile *cat_file = &repo->cat_file;
    g_autofree char *question = g_strconcat(name, "\n", NULL);
    g_autofree char *header = NULL;
    if ((cat_file->answers == NULL && !start_cat_file(repo)) ||
        send(cat_file->socket, question, strlen(question), MSG_NOSIGNAL) < 0 ||
        getline(&header, &(size_t){0}, cat_file->answers) < 0) {
        cat_file_end(cat_file);
        return NULL;
    }
    g_auto(GStrv) fields = g_strsplit(g_strchomp(header), " ", -1);
    guint64 size = 0;
    if (g_strv_length(fields) != 3 ||
        !g_ascii_string_to_unsigned(fields[2], 10, 0, G_MAXINT, &size, NULL)) {
        return NULL;
    }
    g_autofree char *content = g_malloc(size + 1);
    if (fread(content, 1, size + 1, cat_file->answers) != size + 1) {
        cat_file_end(cat_file);
        return NULL;
    }
    return object_new(fields[0], fields[1], g_bytes_new_take(g_steal_pointer(&content), size));
}

GitObject *repo_object(Repo *repo, const char *name, bool thorough) {
    GitObject *object = repo->library != NULL ? read_with_library(repo->library, name) : NULL;
    bool asks_git = object == NULL && (repo->library == NULL || thorough) && !strpbrk(name, "\r\n");
    object = asks_git ? read_with_program(repo, name) : object;
    // It would not see what is fetched later.
    if (asks_git && thorough) {
        cat_file_end(&repo->cat_file);
    }
    return object;
}
