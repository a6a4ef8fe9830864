// Runs a command on Windows while something gets in its way, and prints its exit status:
//   disturb lock FILE COMMAND              holds the file open, as Excel does
//   disturb ctrl-c MILLISECONDS COMMAND    presses Ctrl-C after a while

#include <stdio.h>
#include <windows.h>

static BOOL WINAPI ignore(DWORD key) {
    return TRUE;
}

int wmain(int argc, wchar_t **argv) {
    if (argc != 4) return 2;
    int locks = wcscmp(argv[1], L"lock") == 0;
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    startup.hStdOutput = startup.hStdError = GetStdHandle(STD_OUTPUT_HANDLE);
    if (locks) {
        HANDLE file = CreateFileW(argv[2], GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
        if (file == INVALID_HANDLE_VALUE) return 2;
    } else {
        // The key reaches every program on a console, so this makes one of its own.
        FreeConsole();
        AllocConsole();
        SetConsoleCtrlHandler(NULL, FALSE);
        SetConsoleCtrlHandler(ignore, TRUE);
    }

    PROCESS_INFORMATION child;
    if (!CreateProcessW(NULL, argv[3], NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) return 2;
    if (!locks) {
        Sleep(_wtoi(argv[2]));
        GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    }
    DWORD status, written;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    char line[32];
    WriteFile(startup.hStdOutput, line, sprintf(line, "status %lu\n", status), &written, NULL);
    return 0;
}
