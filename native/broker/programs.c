#include "broker/programs.h"

#include "broker/loans.h"

static LIST(Loan) loans;
static uint64_t runs;

static Loan *loan_of(FileId id) {
  EACH(loan, loans) {
    if (loan->lent && (same_inode(loan->copy, id) || same_inode(loan->original, id))) return loan;
  }
  return NULL;
}

static void add_loans(const Pool *pool) {
  EACH(loan, loans) {
    if (loan->pool == pool) return;
  }
  for (int i = 0; i < SPARE_FILES; i++) {
    loans.items = grow(loans.items, loans.count, sizeof(Loan));
    loans.items[loans.count++] =
        (Loan){.pool = pool, .copy_name = pool_name("f", i), .original_name = pool_name("o", i)};
  }
}

// The spare that was run longest ago comes first: a newer one may be about to start.
static Loan *free_spare(const Pool *pool) {
  add_loans(pool);
  for (int tries = 0; tries < SPARE_FILES; tries++) {
    Loan *oldest = NULL;
    EACH(loan, loans) {
      if (loan->pool == pool && (!oldest || loan->last_run < oldest->last_run)) oldest = loan;
    }
    oldest->last_run = ++runs;
    if (oldest->lent && !end_loan(oldest, F_WRLCK)) continue;
    if (fchmodat(pool->fd, oldest->copy_name.text, S_IRUSR | S_IWUSR, 0)) continue;
    CLOSED_ON_RETURN int unused = open_in_pool(oldest, &oldest->copy_name, O_RDONLY);
    if (fcntl(unused, F_SETLEASE, F_WRLCK) == 0) return oldest;
  }
  errno = ENOSPC;
  return NULL;
}

bool lend_spare_file(Entry *entry, bool linked_outside) {
  const Pool *pool = pool_on(entry->info.mount);
  errno = ENOSPC;
  if (!pool || pin_file(entry) < 0) return false;
  CLOSED_ON_RETURN int original = open(own_link(entry->file).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (original < 0) return false;
  // probe swap-needs-lease: false
  if (fcntl(original, F_SETLEASE, F_RDLCK)) {
    if (errno == EAGAIN) errno = ETXTBSY;
    return false;
  }
  // Hard links to one program share one copy.
  Loan *loan = loan_of(entry->info.id);
  bool shared = loan;
  errno = ETXTBSY;
  if (shared && is_outdated(loan)) return false;
  if (!shared && !((loan = free_spare(pool)) && begin_loan(loan, original))) return false;
  loan->linked_outside = linked_outside;
  if (!swap_name(loan, &loan->copy_name, entry->directory, entry->name, original)) return false;
  if (!shared) loan->copy_was = status_in_pool(loan, &loan->copy_name);
  note_new_link(loan->copy, entry);
  return true;
}

bool take_back_if_outdated(FileId copy) {
  Loan *loan = loan_of(copy);
  if (!loan) return false;
  loan->last_run = ++runs;
  return is_outdated(loan) && end_loan(loan, F_RDLCK);
}

bool take_back_before_write(FileId file) {
  Loan *loan = loan_of(file);
  // A copy that is running stays, so that the kernel refuses the write.
  return loan && end_loan(loan, F_WRLCK);
}

void take_back_spare_files(void) {
  EACH(loan, loans) {
    if (loan->lent) end_loan(loan, F_RDLCK);
  }
}

bool are_one_program(FileId one, FileId other) { return loan_of(one) && loan_of(one) == loan_of(other); }

bool any_spare_file_is_lent(void) {
  EACH(loan, loans) {
    if (loan->lent) return true;
  }
  return false;
}

bool any_lent_program_has_links(void) {
  EACH(loan, loans) {
    if (loan->lent && loan->original_was.st_nlink > 2) return true;
  }
  return false;
}

bool is_lent(FileId file) { return loan_of(file); }

bool is_lent_and_linked_outside(FileId file) { return is_lent(file) && loan_of(file)->linked_outside; }

void note_new_link(FileId file, const Entry *name) {
  Loan *loan = loan_of(file);
  if (!loan || !same_inode(loan->copy, file) || loan->name_count == NAME_LIMIT) return;
  loan->names[loan->name_count++] = openat(name->directory, name->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}
