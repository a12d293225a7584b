/* Usage: send_console_event EVENT FILE COMMAND_LINE
 * Starts the command, waits until FILE exists, and sends it a console event as Windows does, by starting a thread in
 * it. It then prints the command's exit status. An EVENT of 0 is Ctrl-C, 1 is Ctrl-Break, and 2 is the closing of the
 * console. */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

int main(int argc, char** argv) {
  STARTUPINFOA startup = {.cb = sizeof startup};
  PROCESS_INFORMATION command;
  if (argc != 4 || !CreateProcessA(NULL, argv[3], NULL, NULL, TRUE, 0, NULL, NULL, &startup, &command)) {
    return 2;
  }
  while (GetFileAttributesA(argv[2]) == INVALID_FILE_ATTRIBUTES && WaitForSingleObject(command.hProcess, 20) != 0) {
  }
  Sleep(500);
  const DWORD event = strtoul(argv[1], NULL, 10);
  void* const routine = GetProcAddress(GetModuleHandleA("kernelbase.dll"), "CtrlRoutine");
  HANDLE ends[] = {command.hProcess,
                   CreateRemoteThread(command.hProcess, NULL, 0, routine, ULongToPtr(event), 0, NULL)};
  /* After the console is closed, Windows ends the process when the handler returns, or after five seconds. */
  const int is_close = event == CTRL_CLOSE_EVENT;
  const DWORD first = WaitForMultipleObjects(is_close ? 2 : 1, ends, FALSE, is_close ? 5000 : 60000);
  /* The handler's thread also ends when the command exits, but then has its status, which is not 0. */
  DWORD status = 0;
  GetExitCodeThread(ends[1], &status);
  if (first == WAIT_TIMEOUT || (is_close && status == 0)) {
    TerminateProcess(command.hProcess, 99);
  }
  WaitForSingleObject(command.hProcess, INFINITE);
  GetExitCodeProcess(command.hProcess, &status);
  printf("\nstatus %lu\n", status);
  return 0;
}
