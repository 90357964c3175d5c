# Calls a user's function on each data set that ranef sends. src/methods/script/protocol.ts describes the messages.
local({
  input <- file("stdin", "rb")

  receive <- function() {
    head <- readBin(input, "integer", 2, size = 4, endian = "little")
    if (length(head) < 2) quit(save = "no")
    size <- head[2]
    switch(head[1],
      NULL,
      size > 0,
      {
        numbers <- readBin(input, "double", size, endian = "little")
        replace(numbers, is.nan(numbers), NA)
      },
      {
        texts <- strsplit(rawToChar(readBin(input, "raw", size)), "\037", fixed = TRUE)[[1]]
        Encoding(texts) <- "UTF-8"
        texts
      },
      {
        items <- lapply(seq_len(size), function(i) receive())
        is_plain <- size > 0 && all(lengths(items) == 1) && length(unique(sapply(items, typeof))) == 1
        if (is_plain && !is.list(items[[1]])) unlist(items) else items
      },
      {
        names <- receive()
        setNames(lapply(seq_len(size), function(i) receive()), names)
      }
    )
  }

  quoted <- function(texts) {
    texts <- iconv(enc2utf8(as.character(texts)), "UTF-8", "UTF-8", sub = "?")
    sprintf('"%s"', gsub('(["\\\\])', "\\\\\\1", gsub("[\001-\037]+", " ", texts)))
  }

  reply <- function(values = list(), warnings = character(), error = NULL) {
    numbers <- vapply(values, function(each) paste(sprintf("%.17g", as.double(each)), collapse = " "), "")
    pairs <- paste(sprintf('[%s,"%s"]', quoted(names(values)), numbers), collapse = ",")
    failure <- if (is.null(error)) "" else paste0(',"error":', quoted(error))
    while (sink.number() > 0) sink()
    line <- sprintf('\n%s{"values":[%s],"warnings":[%s]%s}', task$mark, pairs, paste(quoted(warnings), collapse = ","), failure)
    writeLines(line, stdout(), useBytes = TRUE)
    flush(stdout())
  }

  checked <- function(result) {
    if (inherits(result, "density")) result <- list(x = result$x, density = result$y)
    values <- Filter(Negate(is.null), as.list(if (is.array(result)) drop(result) else result))
    if (length(values) == 0 || is.null(names(values))) stop("The function must return numbers with names, as in c(a = 1, se_a = 0.1).")
    for (i in seq_along(values))
      if (!is.numeric(values[[i]]) && !is.logical(values[[i]])) stop("The value ", names(values)[i], " is not a number.")
    values
  }

  # Gives the reply to one call, which is made within `action`.
  attempt <- function(action) {
    warnings <- character()
    noted <- function(warning) {
      warnings <<- unique(c(warnings, conditionMessage(warning)))
      tryInvokeRestart("muffleWarning")
    }
    tryCatch(
      list(values = withCallingHandlers(action, warning = noted), warnings = warnings),
      error = function(error) list(error = conditionMessage(error))
    )
  }

  task <- receive()
  do.call(reply, attempt({
    eval(parse(text = task$text, encoding = "UTF-8", keep.source = FALSE, srcfile = task$file), globalenv())
    fit <- get0(task$name, globalenv(), "function", inherits = FALSE)
    if (is.null(fit)) stop("It defines no function named ", task$name, ".")
    list()
  }))

  repeat {
    request <- receive()
    data <- list2DF(request$columns)
    attr(data, "replicate") <- request$replicate
    set.seed(request$seed)
    do.call(reply, attempt(checked(if (length(formals(fit)) == 1) fit(data) else fit(data, request$options))))
  }
})
