#include "platform.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <string.h>
#include <windows.h>

/// The shell does not expand `models\*.poise` here, so this asks the C runtime to.
int _dowildcard = -1;

const char poise_os_input_name[] = "-";

/// Whether the library that was last asked for is one of Poise's own.
static _Thread_local bool was_own;

static HMODULE own_module(void)
{
    HMODULE own = NULL;
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                           GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       poise_os_input_name, &own);
    return own;
}

/// A bare name is looked for beside the file that holds this code, which need not be the host's
/// program.
void *poise_os_load(const char *file)
{
    wchar_t name[2 * MAX_PATH] = L"", path[2 * MAX_PATH] = L"";
    was_own = !strpbrk(file, "/\\");
    if (was_own)
        GetModuleFileNameW(own_module(), name, MAX_PATH);
    wchar_t *slash = wcsrchr(name, '\\');
    MultiByteToWideChar(CP_UTF8, 0, file, -1, slash ? slash + 1 : name, MAX_PATH);
    GetFullPathNameW(name, 2 * MAX_PATH, path, NULL);
    return LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
}

void *poise_os_symbol(void *library, const char *name)
{
    return (void *)GetProcAddress(library, name);
}

const char *poise_os_load_error(void)
{
    return was_own ? "it must be in one folder with Poise's other files; unzip them all"
                   : "it is missing, is not built for 64-bit Windows, or needs a DLL that is not "
                     "beside it";
}

/// No argument holds a quote, or ends in a backslash.
int poise_os_run(char *const *args, FILE *const streams[3])
{
    char line[1000] = "";
    for (; *args; args++)
        snprintf(line + strlen(line), sizeof line - strlen(line), "\"%s\" ", *args);
    STARTUPINFOA start = {sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    HANDLE *const handles[] = {&start.hStdInput, &start.hStdOutput, &start.hStdError};
    for (int k = 0; k < 3; k++) {
        *handles[k] = (HANDLE)_get_osfhandle(_fileno(streams[k]));
        SetHandleInformation(*handles[k], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }
    PROCESS_INFORMATION child;
    DWORD status = 1;
    if (!CreateProcessA(NULL, line, NULL, NULL, TRUE, CREATE_NO_WINDOW, NULL, NULL, &start,
                        &child)) {
        errno = GetLastError() == ERROR_FILE_NOT_FOUND ? ENOENT : EACCES;
        return -1;
    }
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hProcess);
    CloseHandle(child.hThread);
    return status != 0;
}

bool poise_os_was_clicked(void)
{
    // Explorer gives a program a console of its own.
    DWORD sharers[2], mode;
    return GetConsoleProcessList(sharers, 2) == 1 &&
           GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &mode);
}

void poise_os_open_browser(const char *address)
{
    ShellExecuteA(NULL, "open", address, NULL, NULL, SW_SHOWNORMAL);
}

static UINT consoles_code_page;

static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(consoles_code_page);
}

void poise_os_begin_command(void (*on_stop)(int))
{
    // The bytes are the same as anywhere else, with no carriage returns added.
    for (int stream = 0; stream < 3; stream++)
        _setmode(stream, _O_BINARY);
    consoles_code_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
    DWORD mode;
    if (GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode))
        SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    signal(SIGINT, on_stop);
    signal(SIGBREAK, on_stop);
}

void poise_os_wait_for_ever(void)
{
    for (;;)
        Sleep(INFINITE);
}

char *poise_os_own_file(void)
{
    char path[4 * MAX_PATH];
    return GetModuleFileNameA(own_module(), path, sizeof path) ? strdup(path) : NULL;
}
